//! Columns and fields, in both directions.

use millrace_record::{BigDecimal, FieldPath, Map, Record, Value};
use millrace_stage::{Json, json};
use millrace_trials::records;

use crate::{Dialect, Place, codes, drain, values, write};

on_each!(
    exact_numbers_and_times_are_the_same_everywhere,
    any_text_is_the_same_when_read_again,
    a_column_of_whole_numbers_rounds_as_sql_does
);

fn in_berlin(mut place: Place) -> Place {
    place.context.environment.time_zone = millrace_record::java::time_zone("Europe/Berlin").unwrap();
    place
}

fn types(record: &Record) -> String {
    record.to_preview().types.into_values().skip(1).collect::<Vec<_>>().join(" ")
}

/// Writes what is read of `t` to `copy`, by inserts and by upserts.
fn assert_copies(place: &Place) {
    for operation in ["insert", "upsert"] {
        place.run("DELETE FROM copy");
        let mut producer = place.producer(json!({"table": "copy", "operation": operation}));
        assert_eq!(write(&mut *producer, place.read("SELECT * FROM t")), [""; 0]);
        let [original, copy] =
            ["t", "copy"].map(|it| place.session().texts(&format!("SELECT * FROM {it} ORDER BY id")).unwrap());
        assert_eq!(copy, original, "{operation}");
    }
}

fn exact_numbers_and_times_are_the_same_everywhere(place: Place) {
    let place = in_berlin(place);
    let [decimal, local] = place.pick([
        ["numeric(30, 4)", "timestamp"],
        ["decimal(30, 4)", "datetime(6)"],
        ["decimal_text(30, 4)", "datetime"],
    ]);
    let columns =
        format!("(id bigint PRIMARY KEY, amount {decimal}, small {decimal}, day date, clock time(6), at {local})");
    place.run(&format!(
        "CREATE TABLE t {columns}; CREATE TABLE copy {columns};
         INSERT INTO t VALUES (9007199254740993, '12345678901234567890.1200', '-0.0500', '1969-12-31', '01:00:00.25',
             '1969-07-01 01:00:00.700001'), (9223372036854775807, NULL, NULL, '9999-12-31', NULL, NULL),
             (9223372036854775806, NULL, NULL, '0001-01-01', NULL, '9999-12-31 23:59:59.999999')"
    ));
    let by_query = place.read("SELECT * FROM t ORDER BY id");
    let expected = json!({
        "id": 9007199254740993_i64, "amount": "12345678901234567890.1200", "small": "-0.0500", "day": -90_000_000,
        "clock": 250, "at": -15_897_599_300_i64,
    });
    assert_eq!(values(&by_query)[0], expected);
    let by_table =
        drain(&mut *place.origin("database_tables", json!({"tables": [{"table": "t"}]}), None)).lanes.remove(0);
    let mut lookup =
        place.processor("database_lookup", json!({"query": "SELECT * FROM t ORDER BY id", "several": "split"}));
    for read in [&by_query, &by_table, &lookup(records("{}")).lanes[0]] {
        assert_eq!(values(read), values(&by_query));
        assert_eq!(read.iter().map(types).collect::<Vec<_>>(), ["LONG DECIMAL DECIMAL DATE TIME DATETIME"; 3]);
        let attribute = |path, name| read[0].field_attribute(&FieldPath::parse(path).unwrap(), name);
        assert_eq!([attribute("/at", "nanoSeconds"), attribute("/amount", "precision")], [Some("1000"), Some("30")]);
    }
    let header = by_query[0].to_preview().attributes;
    assert_eq!(
        ["tables", "id.jdbcType", "amount.scale"].map(|name| &header[&format!("jdbc.{name}")]),
        ["t", "-5", "4"]
    );
    let as_text =
        drain(&mut *place.query(json!({"query": "SELECT at FROM t ORDER BY id", "timestamps_as_text": true}), None));
    assert_eq!(
        values(&as_text.lanes[0]),
        [json!({"at": "1969-07-01 01:00:00.700001"}), json!({"at": "9999-12-31 23:59:59.999999"}), json!({"at": null})]
    );
    assert_copies(&place);
}

fn a_column_of_whole_numbers_rounds_as_sql_does(place: Place) {
    place.run("CREATE TABLE t (n bigint)");
    let decimal = |text: &str| Value::from(text.parse::<BigDecimal>().unwrap());
    let numbers = [Value::Double(1546875738.749), Value::Double(-0.25), decimal("2.50"), decimal("1E+3")];
    let batch = numbers.map(|number| Record::new(Map::from_iter([("n", number)])));
    assert_eq!(write(&mut *place.producer(json!({"table": "t"})), batch.into()), [""; 0]);
    assert_eq!(place.numbers("SELECT n FROM t ORDER BY n"), [0, 3, 1000, 1546875739]);
}

fn any_text_is_the_same_when_read_again(place: Place) {
    place.run("CREATE TABLE t (id int PRIMARY KEY, text text)");
    let pieces =
        ["'", "\"", "\\", "\\N", "\\.", "\t", "\n", "\r", "\u{8}", "--", ";", "?", "é", "😀", "\\x00", " ", "NULL"];
    let pairs =
        pieces.iter().flat_map(|first| pieces.iter().chain(&[""]).map(move |second| format!("{first}{second}")));
    let rows: Vec<_> =
        pairs.chain([String::new()]).enumerate().map(|(id, text)| json!({"id": id, "text": text})).collect();
    for operation in ["insert", "update", "upsert"] {
        let batch = records(&rows.iter().map(Json::to_string).collect::<String>());
        assert_eq!(write(&mut *place.producer(json!({"table": "t", "operation": operation})), batch), [""; 0]);
        assert_eq!(place.select("SELECT * FROM t ORDER BY id"), rows, "{operation}");
        place.run("UPDATE t SET text = 'other'");
    }
}

#[test]
fn postgresqls_types_have_data_collectors_fields_and_go_back_unchanged() {
    let place = in_berlin(Place::with(
        Dialect::Postgres,
        r#"CREATE TYPE mood AS ENUM ('ok');
           CREATE TABLE t (id serial PRIMARY KEY, a bool, b int2, c real, d float8, e numeric, f char(3), g bytea,
               h timestamptz, i uuid, j jsonb, k text[], l mood, "m ""n""" bit(2), o interval);
           INSERT INTO t VALUES (DEFAULT, false, 1, 0.1, 'NaN', 1e40 + 0.5, 'ab', '\x00ff', '2024-10-27 00:30:00.000001Z',
               gen_random_uuid(), '{"a": [1]}', '{"x,y",NULL}', 'ok', '10', '1 day');
           INSERT INTO t (h) VALUES ('9999-12-31 00:00Z'), ('1800-01-01 00:00Z');
           CREATE TABLE copy (LIKE t INCLUDING ALL)"#,
    ));
    let first = place.read("SELECT * FROM t ORDER BY id").remove(0);
    assert_eq!(
        types(&first),
        "INTEGER BOOLEAN SHORT FLOAT DOUBLE DECIMAL STRING BYTE_ARRAY DATETIME".to_owned() + &" STRING".repeat(6)
    );
    let value = first.to_preview().value;
    assert_eq!(json!([value["g"], value["h"], value["k"]]), json!(["AP8=", 1729989000000_i64, r#"{"x,y",NULL}"#]));
    assert_copies(&place);
}

#[test]
fn mysqls_types_have_data_collectors_fields_and_go_back_unchanged() {
    let place = in_berlin(Place::with(
        Dialect::MySql,
        r#"CREATE TABLE t (id int PRIMARY KEY, a bool, b tinyint, c smallint unsigned, d int unsigned, e bigint unsigned,
               f float, g double, h bit(1), i bit(12), j blob, k varchar(5) COLLATE utf8mb4_bin, l json, m enum('x', 'y'),
               n year, o timestamp(3) NULL);
           INSERT INTO t VALUES (1, true, -128, 65535, 4294967295, 18446744073709551615, 0.5, 1e-30, 1, 2049, X'00ff', 'é',
               '{"a": 1}', 'y', 2024, '2024-10-27 00:30:00.5');
           INSERT INTO t (id) VALUES (2);
           CREATE TABLE copy LIKE t"#,
    ));
    let first = place.read("SELECT * FROM t ORDER BY id").remove(0);
    let expected = json!({
        "id": 1, "a": true, "b": -128, "c": 65535, "d": 4294967295_i64, "e": "18446744073709551615", "f": 0.5, "g": 1e-30,
        "h": true, "i": 2049, "j": "AP8=", "k": "é", "l": r#"{"a": 1}"#, "m": "y", "n": 1704063600000_i64, "o": 1729989000500_i64,
    });
    assert_eq!(first.to_preview().value, expected);
    let expected = "INTEGER BOOLEAN SHORT INTEGER LONG DECIMAL FLOAT DOUBLE BOOLEAN LONG BYTE_ARRAY STRING STRING STRING DATE DATETIME";
    assert_eq!(types(&first), expected);
    assert_copies(&place);
    place.run("SET sql_mode = ''; UPDATE t SET o = 0");
    assert_eq!(place.select("SELECT o FROM t WHERE id = 1"), [json!({"o": null})]);
}

#[test]
fn in_sqlite_a_value_without_a_declared_type_keeps_its_own() {
    let place = Place::with(
        Dialect::Sqlite,
        r"CREATE TABLE t (id int PRIMARY KEY, any); CREATE TABLE copy (id int PRIMARY KEY, any);
          INSERT INTO t VALUES (1, NULL), (2, 7), (3, '7'), (4, 7.0), (5, X'07'), (6, '\x07');
          CREATE TABLE times (at datetime); INSERT INTO times VALUES (1000), ('1970-01-01T02:00:01+02:00')",
    );
    assert_copies(&place);
    let read: Vec<_> = place.read("SELECT any FROM copy ORDER BY id").iter().map(types).collect();
    assert_eq!(read, ["STRING", "LONG", "STRING", "DOUBLE", "BYTE_ARRAY", "STRING"]);
    assert_eq!(place.select("SELECT * FROM times"), [json!({"at": 1000}), json!({"at": 1000})]);
}

#[test]
fn a_value_that_no_field_holds_makes_an_error_record() {
    let query = "VALUES (1::numeric, '2024-01-01'::date), ('NaN', NULL), (1, 'infinity'), (1, '0044-03-15 BC')";
    let output = drain(&mut *Place::new(Dialect::Postgres).query(json!({"query": query, "root": "list"}), None));
    assert_eq!(values(&output.lanes[0])[0][0], json!({"header": "column1", "value": "1"}));
    assert_eq!(codes(&output), ["JDBC_03"; 3]);
}
