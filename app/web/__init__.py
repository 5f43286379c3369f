"""The questionnaire page and the widget: static files that use the public API alone."""
