"""Errors whose message is written for the person who reads it."""


class NightdeskError(Exception):
    """Says what is wrong and what to do; shown as a sentence, never as a traceback."""


class BadFile(NightdeskError):
    """The file itself is at fault, so trying again cannot help."""


class ModelError(NightdeskError):
    """A model is missing, damaged or of a format that this version does not know."""
