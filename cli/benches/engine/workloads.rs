//! File-to-file pipelines with seeded input. They are new pipelines, so their settings are the strict ones.

use std::fs::{self, File};
use std::io::{BufWriter, Result, Write};
use std::path::Path;

use fastrand::Rng;

pub struct Workload {
    pub name: &'static str,
    header: &'static str,
    line: fn(u64, &mut Rng) -> String,
    stages: &'static str,
}

const TOWNS: [&str; 5] = ["Lisbon", "Kraków", "Osaka", "São Paulo", "\"Portland, Maine\""];

pub const WORKLOADS: [Workload; 3] = [
    Workload {
        name: "orders",
        header: "order,placed,town,item,quantity,price,card,status\n",
        line: |at, dice| {
            let (town, status) = (TOWNS[dice.usize(..5)], if dice.u8(..10) == 0 { "cancelled" } else { "paid" });
            let (day, hour, item, quantity) = (dice.u8(1..29), dice.u8(..24), dice.u16(..5_000), dice.u8(1..9));
            let (price, card) = (f64::from(dice.u16(50..)) / 100.0, dice.u64(10_u64.pow(15)..10_u64.pow(16)));
            format!("{at},2026-03-{day:02} {hour:02}:30,{town},item {item},{quantity},{price:.2},{card},{status}")
        },
        stages: "
- {id: read, type: directory, settings: {directory: in}}
- id: types
  type: field_type_converter
  inputs: [read]
  settings: {by_field: [{fields: [/order, /quantity], to: long}, {fields: [/price], to: double}]}
- id: paid
  type: stream_selector
  inputs: [types]
  settings: {routes: [{output: paid, condition: '${record:value(\"/status\") == \"paid\"}'}]}
- id: total
  type: expression_evaluator
  inputs: [paid.paid]
  settings: {fields: [{field: /total, expression: '${record:value(\"/price\") * record:value(\"/quantity\")}'}]}
- {id: mask, type: field_masker, inputs: [total], settings: {masks: [{fields: [/card]}]}}
- {id: write, type: local_fs, inputs: [mask], settings: {directory: out}}
- {id: drop, type: trash, inputs: [paid.default]}",
    },
    Workload {
        name: "readings",
        header: "",
        line: |at, dice| {
            let (sensor, floor, celsius, wet) =
                (dice.u16(..900), dice.u8(..12), f64::from(dice.u16(..400)) / 10.0, dice.bool());
            let place = format!(r#"{{"sensor": "s-{sensor}", "floor": {floor}}}"#);
            format!(r#"{{"id": {at}, "place": {place}, "air": {{"celsius": {celsius:.1}, "wet": {wet}}}}}"#)
        },
        stages: "
- {id: read, type: directory, settings: {directory: in, format: json}}
- {id: flatten, type: field_flattener, inputs: [read]}
- {id: write, type: local_fs, inputs: [flatten], settings: {directory: out, format: delimited}}",
    },
    Workload {
        name: "requests",
        header: "",
        line: |_, dice| {
            let (host, minute, page, bytes) = (dice.u8(..), dice.u8(..60), dice.u32(..1_000_000), dice.u32(..90_000));
            let request = format!(r#""GET /pages/{page} HTTP/1.1" 200 {bytes}"#);
            format!(
                r#"192.0.2.{host} - - [02/Mar/2026:10:{minute:02}:00 +0000] {request} "-" "Mozilla/5.0 (X11; Linux)""#
            )
        },
        stages: "
- {id: read, type: directory, settings: {directory: in, format: log, log_format: combined}}
- {id: types, type: field_type_converter, inputs: [read], settings: {by_field: [{fields: [/response, /bytes]}]}}
- {id: write, type: local_fs, inputs: [types], settings: {directory: out}}",
    },
];

impl Workload {
    /// Writes `pipeline.yaml` and `in/data`.
    pub fn prepare(&self, folder: &Path, rows: u64) -> Result<()> {
        fs::create_dir_all(folder.join("in"))?;
        fs::write(folder.join("pipeline.yaml"), format!("format: 1\nname: {}\nstages:{}", self.name, self.stages))?;
        let (mut data, mut dice) = (BufWriter::new(File::create(folder.join("in/data"))?), Rng::with_seed(1));
        data.write_all(self.header.as_bytes())?;
        (0..rows).try_for_each(|at| writeln!(data, "{}", (self.line)(at, &mut dice)))?;
        // Or the first run's own flushes would wait for this one.
        data.into_inner()?.sync_all()
    }
}
