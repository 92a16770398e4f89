"""What leaves a project: the decision, the signing, the review and the retraction."""
