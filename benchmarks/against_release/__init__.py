"""This checkout beside a release. The two take turns, so that the machine's drift cancels."""
