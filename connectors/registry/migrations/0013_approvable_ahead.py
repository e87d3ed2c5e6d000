from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("registry", "0012_reaches_outside")]

    operations = [
        migrations.AddField(
            model_name="tool",
            name="approvable_ahead",
            field=models.BooleanField(default=False, help_text="Standing approvals may cover it, though destructive."),
        ),
    ]
