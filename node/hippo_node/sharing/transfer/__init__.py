"""The transfer score: is a memory a lesson for any project, or a fact about this one?"""
