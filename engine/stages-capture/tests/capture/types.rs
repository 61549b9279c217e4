//! A value makes the same field in a query, in a snapshot and in a change.

use jiff::tz::TimeZone;
use millrace_stage::{Json, json};

use crate::harness::{Db, Kind, Read};

/// A type, and a value for each of two rows. A third is of nulls.
type Case = (&'static str, &'static str, &'static str);

const POSTGRES: &[Case] = &[
    ("smallint", "-32768", "32767"),
    ("bigint", "-9223372036854775808", "9007199254740993"),
    ("numeric(38,10)", "1234567890123456789012345678.0123456789", "-0.5"),
    ("numeric", "1e40", "0.000000000000000000001"),
    ("price", "19.9", "0"),
    ("real", "1.2345678", "'NaN'"),
    ("double precision", "0.1", "-1.7976931348623157e308"),
    ("boolean", "true", "false"),
    ("date", "'2026-05-04'", "'1899-12-31'"),
    ("time", "'18:45:00.123456'", "'00:00'"),
    ("timestamp", "'2026-05-04 18:45:00'", "'1969-12-31 23:59:59.999999'"),
    ("timestamptz", "'2026-10-25 02:30:00.000001+02'", "'1880-01-01 00:00Z'"),
    ("timestamptz[]", "'{2026-05-04 18:45+02}'", "'{}'"),
    ("interval", "'1 year 2 days 03:00'", "'-1 s'"),
    ("bytea", r"'\x00ff5c'", "''"),
    ("char(4)", "'é'", "''"),
    ("text", "E'a\\t😀\\\\N'", "''"),
    ("uuid", "'123e4567-e89b-12d3-a456-426614174000'", "'00000000-0000-0000-0000-000000000000'"),
    ("jsonb", r#"'{"b": 1.50, "a": [null]}'"#, "'null'"),
    ("mood", "'glad'", "'sad'"),
];

const MYSQL: &[Case] = &[
    ("year", "2155", "0"),
    ("tinyint", "-128", "127"),
    ("tinyint unsigned", "255", "0"),
    ("boolean", "true", "false"),
    ("smallint unsigned", "65535", "1"),
    ("mediumint", "-8388608", "-1"),
    ("mediumint unsigned", "16777215", "1"),
    ("bit(1)", "1", "0"),
    ("bit(12)", "2049", "0"),
    ("int", "-2147483648", "2147483647"),
    ("int(5) unsigned zerofill", "4294967295", "7"),
    ("bigint", "-9223372036854775808", "9007199254740993"),
    ("bigint unsigned", "18446744073709551615", "1"),
    ("decimal(38,10)", "1234567890123456789012345678.0123456789", "-0.5"),
    ("decimal(65,30)", "1000000000.000000000000000000000000000001", "0"),
    ("decimal(4,4)", "0.0001", "-0.1"),
    ("decimal(9,0)", "100000000", "0"),
    ("float", "1.5", "-0.1"),
    ("double", "0.1", "-1.7976931348623157e308"),
    ("date", "'2026-05-04'", "'0000-00-00'"),
    ("time", "'23:59:59'", "'00:00'"),
    ("time(1)", "'18:45:00.7'", "'00:00:01'"),
    ("time(6)", "'18:45:00.123456'", "'00:00:00.000001'"),
    ("datetime", "'2026-05-04 18:45:00'", "'0000-00-00 00:00:00'"),
    ("datetime(3)", "'9999-12-29 23:59:59.999'", "'1000-01-01'"),
    ("datetime(6)", "'1969-12-31 23:59:59.999999'", "'2026-03-29 02:30'"),
    ("timestamp(6) NULL", "'2038-01-19 03:14:07.000001'", "'0000-00-00 00:00:00'"),
    ("point", "point(1, 2)", "point(0, 0)"),
    ("char(100) CHARSET utf8mb4", "'😀 '", "''"),
    ("varchar(10) CHARSET latin1", "'é€'", "''"),
    ("varchar(300) CHARSET utf8mb4 COLLATE utf8mb4_bin", "'a\\t😀'", "' '"),
    ("char(3) CHARSET utf16", "'😀'", "'a'"),
    ("varchar(3) CHARSET utf32", "'😀'", "'a'"),
    ("text CHARSET cp1251", "'Привет'", "''"),
    ("tinytext CHARSET sjis", "'日本語'", "''"),
    ("mediumtext CHARSET gbk", "'中文'", "''"),
    ("binary(4)", "x'00ff'", "''"),
    ("varbinary(4)", "x'ff00'", "''"),
    ("longblob", "x'00ff5c'", "''"),
    ("enum('a,b', 'it''s', 'é') CHARSET latin1", "'é'", "'it''s'"),
    ("set('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i')", "'i,a'", "''"),
    ("json", r#"'{"bb": [1, 2.5, null, true], "c": {"é": "a\\"\\n"}, "aa": 18446744073709551615}'"#, "'null'"),
];

const ONLY_MYSQL: &[Case] = &[(
    "json",
    "json_array(1.50, 1e100, 3e0, date '2026-05-04', timestamp '2026-05-04 18:45:00', time '01:02:03')",
    "json_object('text', repeat('x', 70000))",
)];

const ONLY_MARIADB: &[Case] = &[
    ("uuid", "'123e4567-e89b-12d3-a456-426614174000'", "'00112233-4455-6677-0899-aabbccddee00'"),
    ("inet6", "'2001:db8::1'", "'::ffff:192.0.2.1'"),
    ("inet4", "'192.0.2.0'", "'0.0.0.1'"),
    ("varchar(9) CHARSET utf8mb4 COLLATE utf8mb4_uca1400_ai_ci", "'é'", "''"),
];

/// For each field of each record: its value, its type and its attributes.
fn fields(read: &Read) -> Vec<(String, Json)> {
    assert_eq!(read.rejected.first().map(|rejected| &rejected.error), None);
    let of_record = |preview: millrace_record::Preview| {
        let (types, attributes) = (json!(preview.types), json!(preview.field_attributes));
        let describe = |(name, value): (&String, &Json)| {
            (name.clone(), json!([value, types[format!("/{name}")], attributes[format!("/{name}")]]))
        };
        preview.value.as_object().unwrap().iter().map(describe).collect::<Vec<_>>()
    };
    read.previews().into_iter().flat_map(of_record).collect()
}

fn assert_alike(db: &mut Db, cases: &[Case]) {
    db.context.environment.time_zone = TimeZone::get("Europe/Berlin").unwrap();
    let list = |part: fn(usize, &Case) -> String| {
        cases.iter().enumerate().map(|(at, it)| part(at, it)).collect::<Vec<_>>().join(", ")
    };
    db.run(&format!("CREATE TABLE every (id int PRIMARY KEY, {})", list(|at, case| format!("c{at} {}", case.0))));
    let lenient = if db.kind == Kind::Postgres { "" } else { "SET sql_mode = '';" };
    let rows = [list(|_, case| case.1.into()), list(|_, case| case.2.into()), list(|_, _| "NULL".into())];
    let insert = format!("{lenient} INSERT INTO every VALUES (1, {}), (2, {}), (3, {})", rows[0], rows[1], rows[2]);
    let changes = fields(&db.changes(json!({}), &insert));
    let snapshot = fields(&db.open(json!({"start": "snapshot"}), None).drain());
    let query = fields(&db.select("SELECT * FROM every ORDER BY id"));
    assert_eq!([changes.len(), snapshot.len(), query.len()], [3 * (cases.len() + 1); 3]);
    let differing = (0..query.len()).filter(|&at| changes[at] != query[at] || snapshot[at] != query[at]);
    let report = |at: usize| {
        format!(
            "{}: {:.200} {:.200} {:.200}",
            query[at].0,
            query[at].1.to_string(),
            snapshot[at].1.to_string(),
            changes[at].1.to_string()
        )
    };
    assert_eq!(differing.map(report).collect::<Vec<_>>(), [""; 0], "of a query, a snapshot and a change");
}

#[test]
fn postgres_values_are_alike_however_they_are_read() {
    assert_alike(
        &mut Db::new(Kind::Postgres, "CREATE DOMAIN price AS numeric(9,2); CREATE TYPE mood AS ENUM ('sad', 'glad')"),
        POSTGRES,
    );
}

#[test]
fn mariadb_values_are_alike_however_they_are_read() {
    assert_alike(&mut Db::new(Kind::MariaDb, "SELECT 1"), &[MYSQL, ONLY_MARIADB].concat());
}

#[test]
fn mysql_values_are_alike_however_they_are_read() {
    assert_alike(&mut Db::new(Kind::MySql, "SELECT 1"), &[MYSQL, ONLY_MYSQL].concat());
}

#[test]
fn values_are_alike_with_the_other_amount_of_metadata() {
    for (kind, other, usual) in [(Kind::MariaDb, "NO_LOG", "FULL"), (Kind::MySql, "FULL", "MINIMAL")] {
        let mut db = Db::alone(kind, "SELECT 1");
        let _setting = crate::mysql::Global::set(&db, "binlog_row_metadata", other, usual);
        let only = if kind == Kind::MariaDb {
            ONLY_MARIADB
        } else {
            &[("vector(2)", "NULL", "NULL"), ("text CHARSET latin1", "'é'", "''")]
        };
        assert_alike(&mut db, &[MYSQL, only].concat());
    }
}

#[test]
fn a_float_keeps_the_digits_that_a_query_rounds_off() {
    let db = Db::new(Kind::MariaDb, "CREATE TABLE a (id int PRIMARY KEY, f float)");
    let change = db.changes(json!({}), "INSERT INTO a VALUES (1, 1.2345678)").values();
    assert_eq!(change[0]["f"].as_f64().map(|number| number as f32), Some(1.234_567_8));
    assert_eq!(db.open(json!({"start": "snapshot"}), None).drain().values(), change);
}

#[test]
fn a_value_that_no_field_holds_makes_an_error_record_that_has_it() {
    let db = Db::new(Kind::MariaDb, "CREATE TABLE a (t time(2), old varchar(3) CHARSET cp850)");
    let read = db.changes(json!({}), "INSERT INTO a VALUES ('-838:59:58.01', 'ok'), (NULL, 'é')");
    let rejected: Vec<_> =
        read.rejected.iter().map(|it| json!([it.error.code, it.record.to_preview().value])).collect();
    assert_eq!(
        rejected,
        [
            json!(["MYSQL_004", {"t": "-838:59:58.010000", "old": "ok"}]),
            json!(["MYSQL_004", {"t": null, "old": "gg=="}])
        ]
    );
}
