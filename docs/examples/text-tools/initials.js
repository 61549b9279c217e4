const { field, separator } = sdc.userParams;

for (const record of sdc.records) {
  const name = record.value[field];
  if (typeof name !== "string") {
    sdc.error.write(record, "The field " + field + " holds no text.");
    continue;
  }
  const words = name.split(" ").filter((word) => word !== "");
  record.value[field] = words.map((word) => [...word][0].toUpperCase() + separator).join("");
  sdc.output.write(record);
}
