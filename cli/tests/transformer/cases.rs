//! One table of cases, which must give the same rows on every back end.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Backend, Site, answer, lines, on_each, raw, sorted};

#[derive(Deserialize)]
struct Table {
    tables: IndexMap<String, String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    r#type: String,
    #[serde(default)]
    inputs: Vec<String>,
    #[serde(default)]
    settings: serde_json::Map<String, Value>,
    #[serde(default)]
    in_order: bool,
    rows: String,
    #[serde(default)]
    other_outputs: Vec<String>,
}

on_each!([sail: Sail, spark: Spark, snowflake: Snowflake, postgres: Postgres] {each_case_gives_its_rows});

#[test]
#[ignore = "it needs a Snowflake account"]
fn account() {
    let site = Site::on(Backend::Account);
    each_case_gives_its_rows(&site);
    crate::tables::all_on(&site);
}

fn each_case_gives_its_rows(site: &Site) {
    let Table { tables, cases } = serde_saphyr::from_str(include_str!("cases.yaml")).unwrap();
    let mut faults = Vec::new();
    for (number, case) in (1..).zip(&cases) {
        let ids: Vec<_> = (0..case.inputs.len()).map(|at| format!("in{at}")).collect();
        let origins = ids.iter().zip(&case.inputs).map(|(id, input)| raw(id, tables.get(input).unwrap_or(input)));
        let stage = json!({"id": "it", "type": case.r#type, "inputs": ids, "settings": case.settings});
        let preview = answer(&mut site.command(
            "preview",
            &format!("stages:{}\n- {stage}", origins.collect::<String>()),
            Value::Null,
        ));
        let outputs = preview.json["stages"]["it"]["outputs"].as_array().cloned().unwrap_or_default();
        let tidy = |lines| if case.in_order { lines } else { sorted(lines) };
        let wanted = [&case.rows].into_iter().chain(&case.other_outputs).map(|rows| {
            let (header, rows) = rows.split_once(" / ").unwrap_or(("", ""));
            (header.to_owned(), tidy(rows.split(" / ").filter(|row| !row.is_empty()).map(str::to_owned).collect()))
        });
        let found = outputs.iter().map(|records| {
            let names = records[0]["value"]
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys().map(|it| it.to_lowercase()));
            (names.collect::<Vec<_>>().join(","), tidy(lines(records)))
        });
        let (wanted, found): (Vec<_>, Vec<_>) = (wanted.collect(), found.collect());
        if wanted != found {
            faults.push(format!(
                "case {number}, {}:\n  wanted {wanted:?}\n   found {found:?}\n  {}",
                case.r#type, preview.err
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
