//! The origin, and the connection type whose tables it previews.

use millrace_stage::{Context, json};
use millrace_trials::Bench;

use crate::account::Account;
use crate::{blamed, reading, stages};

#[test]
fn a_connection_lists_its_tables_and_previews_one() {
    let account = Account::with(&[
        r#"CREATE TABLE "Odd ${name}" (id INT, price NUMBER(5,2), day DATE, tags VARIANT)"#,
        r#"INSERT INTO "Odd ${name}" SELECT 1, 2.5, NULL, PARSE_JSON('[1]')"#,
    ]);
    let (connection, settings) = (stages().remove(0).connection.unwrap(), account.settings());
    let (settings, context) = (settings.as_object().unwrap(), Context::default());
    assert!((connection.test)(settings, &context).unwrap().starts_with("Snowflake 1"));
    let tables = (connection.contents)(settings, 10_000, &context).unwrap();
    let table = tables.iter().find(|table| table[0] == account.database).unwrap();
    assert_eq!(table[1..], ["PUBLIC", "Odd ${name}"]);

    let mut reader = (connection.reader)(table);
    reader.settings.extend(settings.clone());
    let shown = Bench::new(stages()).preview(&reading(reader)).stages[0].outputs[0].remove(0);
    assert_eq!(shown.value, json!({"ID": 1, "PRICE": "2.50", "DAY": null, "TAGS": "[1]"}));
    assert_eq!([&shown.types["/PRICE"], &shown.types["/DAY"]], ["DECIMAL", "DATE"]);
}

#[test]
fn ties_and_fractions_of_a_millisecond_lose_no_row() {
    let (account, bench) = (Account::with(&["CREATE TABLE orders (id INT, seen TIMESTAMP_NTZ)"]), Bench::new(stages()));
    let add = |id: i64, micros: i64| {
        account.run(&format!("INSERT INTO orders VALUES ({id}, '2024-01-01 00:00:00.{micros:06}')"))
    };
    let pipeline = reading(
        account.stage("snowflake_table", json!({"table": "orders", "offset_column": "seen", "rows_per_query": 2})),
    );
    for (id, micros) in [(0, 1), (1, 2), (2, 2), (3, 2), (4, 3)] {
        add(id, micros);
    }
    bench.run(&pipeline);
    add(5, 4);
    bench.run(&pipeline);
    let mut ids: Vec<_> = bench.sink.values().iter().map(|value| value["ID"].as_i64().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids, [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_whole_table_is_read_once_and_a_wrong_name_is_blamed() {
    let account = Account::with(&["CREATE TABLE orders (id INT)", "INSERT INTO orders VALUES (1), (2)"]);
    let (bench, of) = (Bench::new(stages()), |settings| reading(account.stage("snowflake_table", settings)));
    (0..2).for_each(|_| drop(bench.run(&of(json!({"table": "orders"})))));
    assert_eq!(bench.sink.count(), 2);
    assert_eq!(blamed(&of(json!({"table": "absent"}))), "table");
    assert_eq!(blamed(&of(json!({"table": "orders", "offset_column": "absent"}))), "offset_column");
}
