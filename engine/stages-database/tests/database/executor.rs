//! Database Executor.

use millrace_stage::{Json, Output, json};
use millrace_trials::records;

use crate::{Place, codes, event_types, values};

on_each!(a_records_queries_take_effect_together_or_one_by_one, a_record_can_name_a_table_but_cannot_write_sql);

fn execute(place: &Place, settings: Json, input: &str) -> Output {
    let mut output = Output::new(0);
    place.destination("database_executor", settings).write(records(input), &mut output).unwrap();
    output
}

fn a_records_queries_take_effect_together_or_one_by_one(place: Place) {
    place.run("CREATE TABLE t (id int PRIMARY KEY)");
    let queries = json!([
        "INSERT INTO t VALUES (${record:value('/a')})",
        "INSERT INTO t VALUES (${record:value('/b')})",
        "SELECT * FROM t"
    ]);
    for (commit, rows, successes) in [("each_batch", vec![1, 2, 4, 5], 6), ("each_query", vec![1, 2, 3, 4, 5], 7)] {
        place.run("DELETE FROM t");
        let settings = json!({"queries": queries, "commit": commit, "count_rows": true});
        let output = execute(&place, settings, r#"{"a": 1, "b": 2} {"a": 3, "b": 1} {"a": 4, "b": 5}"#);
        assert_eq!((place.numbers("SELECT id FROM t ORDER BY id"), codes(&output)), (rows, vec!["QUERY_EXECUTOR_001"]));
        let (events, failure) = (values(&output.events), successes - 3);
        assert_eq!((events.len(), event_types(&output)[failure].as_str()), (successes + 1, "failed-query"));
        assert_eq!(events[0], json!({"query": "INSERT INTO t VALUES (1)", "query-result": "1 row(s) affected"}));
        assert_eq!(events[2]["query-result"], "2 row(s) returned");
        assert_eq!(
            events[failure],
            json!({"query": "INSERT INTO t VALUES (1)", "unexecuted-queries": ["SELECT * FROM t"]})
        );
    }
}

fn a_record_can_name_a_table_but_cannot_write_sql(place: Place) {
    place.run("CREATE TABLE kept (id int)");
    let (table, year) = ("${record:value('/table')}", "${record:value('/year')}");
    let queries = [
        format!("CREATE TABLE {table} (id int)"),
        format!("CREATE TABLE sales_{year} (id int)"),
        format!("INSERT INTO {table} VALUES (1)"),
    ];
    let input = r#"{"table": "plain", "year": 2024} {"table": "a (id int); DROP TABLE kept; --", "year": 2025}
                   {"table": "other", "year": "1 (id int); DROP TABLE kept; --"} {"table": "plain", "year": 2026}"#;
    assert_eq!(codes(&execute(&place, json!({"queries": queries}), input)), ["QUERY_EXECUTOR_001"; 2]);
    let odd = place.dialect.name("a (id int); DROP TABLE kept; --");
    let counts = ["kept", "plain", "sales_2024", "sales_2025", &odd]
        .map(|it| place.numbers(&format!("SELECT count(*) FROM {it}"))[0]);
    assert_eq!(counts, [0, 1, 0, 0, 1]);
}
