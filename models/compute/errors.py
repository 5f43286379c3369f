"""What the models refuse, in words meant for the user."""


class ModelError(ValueError):
    """The data or a setting cannot give a model."""


class DamagedModel(ModelError):
    """Stored bytes are not a whole, finite model that this release can read."""
