"""A mixture of factor analysers over "likes it" and "knows it", for the most-rated items (the head).

Training users are clustered into groups. A user's responses weight the groups, the groups' means and
covariances are pooled by those weights, and the pooled Gaussian is conditioned on the responses.
"""
