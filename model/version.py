"""The release's number, where packaging and --version can read it cheaply."""

VERSION = "0.2.0"
