"""The decoupled model of Jin, Si and Zhai (2003), which keeps taste apart from rating style.

    P(r | x, y) = Σ θ[y,p] φ[y,s] Q[x,c] A[p,c,l] C[s,l,r]

θ  `tastes`    user y's mix of tastes p
φ  `styles`    user y's mix of rating styles s
Q  `classes`   item x's mix of item classes c
A  `liking`    how much taste p likes class c, as a distribution over levels l
C  `emission`   how style s turns level l into a rating r
"""
