// Picks the parts of an operation out of the generated types.

import type { components, operations } from "./schema.js";

export type Schemas = components["schemas"];

type Name = keyof operations;
type Content<Part> = Part extends { content: infer Media } ? Media[keyof Media] : void;
type Responses<N extends Name> = operations[N]["responses"];

export type Body<N extends Name> = Content<NonNullable<operations[N]["requestBody"]>>;
export type Query<N extends Name> = NonNullable<operations[N]["parameters"]["query"]>;
export type Header<N extends Name> = NonNullable<operations[N]["parameters"]["header"]>;
export type Reply<N extends Name> = Content<Responses<N>[keyof Responses<N> & (200 | 201 | 202 | 204)]>;
