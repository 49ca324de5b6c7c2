// Starts the emulator with the options in the JSON file named. Its own command line needs a newer Node.
import { readFileSync } from "node:fs";
import { createEmulator } from "emulate";

await createEmulator(JSON.parse(readFileSync(process.argv[2], "utf8")));
console.log("ready");
