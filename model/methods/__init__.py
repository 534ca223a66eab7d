"""The forecasters by name, the choice among them, and the joint model's rivals."""
