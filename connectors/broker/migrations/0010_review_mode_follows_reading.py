from django.db import migrations


class Migration(migrations.Migration):
    """Apart from the one before, since PostgreSQL alters no table that has triggers pending."""

    dependencies = [("broker", "0009_what_was_read")]

    operations = [migrations.RemoveField(model_name="conversation", name="review_mode")]
