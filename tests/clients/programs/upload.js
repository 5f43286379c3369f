// Uploads a file, and prints by how many bytes the most memory that the process ever held has grown.

import { openAsBlob } from "node:fs";
import { Foretaste } from "foretaste-client";

const [url, path] = process.argv.slice(2);
const client = new Foretaste(url);
await client.uploadFile(new Blob(["small"]), { kind: "items" });
const before = process.resourceUsage().maxRSS;
await client.uploadFile(await openAsBlob(path), { kind: "items" });
console.log((process.resourceUsage().maxRSS - before) * 1024);
