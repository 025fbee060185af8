// Calls a C actor with nothing but NATS and MessagePack; docs/wire.md has the format.
// With `cluster URL` running:  node call.mjs URL 0 1000
import process from "node:process";
import { decode, encode } from "@msgpack/msgpack";
import { connect } from "nats";

/** @typedef {{ primes: number, process: number }} Tally */
/** @typedef {{ status: string, reason?: string, value?: Tally }} Reply */

const [url, from, to] = process.argv.slice(2);
if (to === undefined) {
  process.stderr.write("usage: node call.mjs URL FROM TO\n");
  process.exit(2);
}

const connection = await connect({ servers: url });
try {
  const call = { v: 1, ask: "count", args: { from: Number(from), to: Number(to) } };
  const message = await connection.request("noh.name.primes", encode(call), { timeout: 30000 });
  const reply = /** @type {Reply} */ (decode(message.data));
  if (reply.value?.process === -1) {
    process.stderr.write("the range is reversed or too large\n");
    process.exitCode = 1;
  } else if (reply.status === "ok") {
    process.stdout.write(`${reply.value?.primes} primes\n`);
  } else {
    process.stderr.write(`${reply.status}: ${reply.reason}\n`);
    process.exitCode = 1;
  }
} finally {
  await connection.close();
}
