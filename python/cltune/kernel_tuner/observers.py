"""cltune has no observers, so importing them says what to use instead."""

from ._translation import refuse_unsupported

refuse_unsupported(None, observers=True)
