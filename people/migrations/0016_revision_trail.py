from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0015_alerts"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="trail",
            field=models.TextField(blank=True, db_default="", help_text="What the last changes wrote, newest first."),
        ),
    ]
