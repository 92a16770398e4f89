"""The transfer score: is a memory a lesson for any project, or a fact about this one?"""

from hippo_peer.transfer.score import SHARE_THRESHOLD, Evidence, Transfer, transfer_score
from hippo_peer.transfer.surroundings import Surroundings

__all__ = ["SHARE_THRESHOLD", "Evidence", "Surroundings", "Transfer", "transfer_score"]
