import os

P = dict(
    ridge=1.5,
    heavy=6,
    sample=1024,
    work=600e3,
    alpha=0.4,
    grow=0.2,
    prune=0.5,
    q=0.4,
    floor=0.1,
    cycles=8,
    levels=15,
    over=0.15,
    newcut=0.7,
    seed=0,
    sig=0.2,
    gw=1,
    gn=5000,
    move=3,
    pat=3,
    recipes=2,
    vc=2,
)
for kv in os.environ.get("P", "").split():
    k, v = kv.split("=")
    P[k] = float(v)
