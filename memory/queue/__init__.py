"""Work that waits or recurs, and the count of model use, shared by all replicas."""
