"""The continuous decoupled model: tastes and items are vectors, and a user has one rating style.

style s ~ π      taste w ~ N(m_s, Σ)      liking u = item · w + N(0, 1)
level l = the bin of u      rating r ~ C[s,l,:]
"""
