//! Database Tee.

use millrace_stage::json;
use millrace_trials::records;

use crate::producer::changes;
use crate::{Place, codes, values};

on_each!(written_records_go_on_in_order_with_what_the_database_gave_them, a_preview_leaves_the_table_as_it_was);

fn tee(place: &Place) -> impl FnMut(Vec<millrace_record::Record>) -> millrace_stage::Output + use<> {
    place.run(&format!("CREATE TABLE t (id {}, item varchar(9) NOT NULL, size int DEFAULT 7)", place.serial_key()));
    let generated = json!([{"column": "ID", "field": "/number"}, {"column": "size", "field": "/size"}]);
    place.processor("database_tee", json!({"table": "t", "generated": generated, "unknown_operation": "discard"}))
}

fn written_records_go_on_in_order_with_what_the_database_gave_them(place: Place) {
    let output = tee(&place)(changes(&[
        r#"1 {"item": "pen"}"#,
        r#"1 {"item": "ink"}"#,
        r#"1 {"item": null}"#,
        r#"9 {"item": "unwritten"}"#,
        r#"2 {"id": 1}"#,
        r#"4 {"id": 50, "item": "cup"}"#,
    ]));
    let expected = json!([
        {"item": "pen", "number": 1, "size": 7}, {"item": "ink", "number": 2, "size": 7}, {"item": "unwritten"}, {"id": 1},
        {"id": 50, "item": "cup", "number": 50, "size": 7},
    ]);
    assert_eq!((json!(values(&output.lanes[0])), codes(&output)), (expected, vec!["JDBC_14"]));
    assert_eq!(place.numbers("SELECT id FROM t ORDER BY id"), [2, 50]);
    let unknown = json!({"table": "t", "generated": [{"column": "other", "field": "/a"}]});
    assert_eq!(place.fault("database_tee", unknown), "generated[0].column JDBC_07");
}

fn a_preview_leaves_the_table_as_it_was(mut place: Place) {
    place.context.is_preview = true;
    assert_eq!(values(&tee(&place)(records(r#"{"item": "pen"}"#)).lanes[0])[0]["number"], 1);
    assert_eq!(place.numbers("SELECT count(*) FROM t"), [0]);
}
