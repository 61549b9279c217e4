// Small pipeline documents.

/** Numbers go to Trash, and each multiple of the parameter EVERY to error. Without `records`, it never ends. */
export function numbers(name: string, records = 0) {
  const fields = [{ name: "id", type: "long_sequence" }];
  return {
    format: 1,
    name,
    parameters: { EVERY: "10" },
    stages: [
      {
        id: "numbers",
        type: "dev_data_generator",
        name: "Numbers",
        settings: { fields, batch_size: 50, delay_ms: 200, record_limit: records },
      },
      {
        id: "bin",
        type: "trash",
        name: "Bin",
        inputs: ["numbers"],
        preconditions: ["${record:value('/id') % EVERY != 0}"],
      },
    ],
  };
}

/** Finishes after a few records, unless the file `trouble` exists: then it fails, and is not retried. */
export function faulty(name: string, trouble: string) {
  const { stages, ...rest } = numbers(name, 50);
  const fault = { id: "fault", type: "dev_fault", inputs: ["numbers"], settings: { while_exists: trouble } };
  return { ...rest, settings: { retry_attempts: 0 }, stages: [stages[0], fault, { ...stages[1], inputs: ["fault"] }] };
}
