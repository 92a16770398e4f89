"""What is here only so that scripts, prompts and clients written for hippo-memory keep working."""
