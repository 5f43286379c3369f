"""The yardstick for the HTTP routes: a FastAPI route that only validates a body and echoes it."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Rating(BaseModel):
    item: str
    rating: float


class Body(BaseModel):
    ratings: list[Rating]
    items: list[str]


@app.post("/echo")
async def echo(body: Body) -> Body:
    return body
