// Just enough of the zip format to look into an export and to make a file to import.

import { gzipSync, inflateRawSync } from "node:zlib";

const [LOCAL, CENTRAL, END] = [0x04034b50, 0x02014b50, 0x06054b50];
const [LOCAL_SIZE, CENTRAL_SIZE, END_SIZE] = [30, 46, 22];

/** The text of each member, by name. */
export function unzip(file: Buffer): Record<string, string> {
  const members: Record<string, string> = {};
  let at = file.readUInt32LE(file.length - END_SIZE + 16);
  while (file.readUInt32LE(at) === CENTRAL) {
    const [nameSize, local] = [file.readUInt16LE(at + 28), file.readUInt32LE(at + 42)];
    const name = file.toString("utf8", at + CENTRAL_SIZE, at + CENTRAL_SIZE + nameSize);
    const start = local + LOCAL_SIZE + file.readUInt16LE(local + 26) + file.readUInt16LE(local + 28);
    const data = file.subarray(start, start + file.readUInt32LE(at + 20));
    members[name] = (file.readUInt16LE(at + 10) === 0 ? data : inflateRawSync(data)).toString();
    at += CENTRAL_SIZE + nameSize + file.readUInt16LE(at + 30) + file.readUInt16LE(at + 32);
  }
  return members;
}

/** The members are stored without compression. */
export function zip(members: Record<string, string>): Buffer {
  let [body, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [title, text] of Object.entries(members)) {
    const [name, data] = [Buffer.from(title), Buffer.from(text)];
    // What both of a member's headers say: its checksum, its two sizes and the length of its name.
    const facts = Buffer.alloc(14);
    gzipSync(data).subarray(-8, -4).copy(facts);
    facts.writeUInt32LE(data.length, 4);
    facts.writeUInt32LE(data.length, 8);
    facts.writeUInt16LE(name.length, 12);
    const [local, central] = [header(LOCAL, LOCAL_SIZE), header(CENTRAL, CENTRAL_SIZE)];
    facts.copy(local, 14);
    facts.copy(central, 16);
    central.writeUInt32LE(body.length, 42);
    body = Buffer.concat([body, local, name, data]);
    directory = Buffer.concat([directory, central, name]);
  }
  const end = header(END, END_SIZE);
  for (const at of [8, 10]) end.writeUInt16LE(Object.keys(members).length, at);
  end.writeUInt32LE(directory.length, 12);
  end.writeUInt32LE(body.length, 16);
  return Buffer.concat([body, directory, end]);
}

function header(signature: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  bytes.writeUInt32LE(signature);
  return bytes;
}
