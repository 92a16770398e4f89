"""Who a machine and a project are: keys, certificates and ids."""
