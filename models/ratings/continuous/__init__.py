"""The continuous decoupled model: Bayesian ordinal matrix factorisation with a mixture of rating styles.

style s ~ π      taste w ~ N(m_s, Σ)      liking u = item · w + N(0, 1)
level l = the bin of u      rating r ~ C[s,l,:]
"""
