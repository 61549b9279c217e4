//! StreamSets' two origins, and the records that they gave.

use jiff::tz::TimeZone;
use millrace_stage::streamsets::{Translated, Translation};
use millrace_stage::{Json, json};

use crate::harness::{Db, Kind};

fn translated(stage_type: &str, version: u32, original: Json) -> Translated {
    let entry =
        millrace_stages_capture::stages().into_iter().find(|entry| entry.about.stage_type == stage_type).unwrap();
    let mut from = Translation::new(version, original.as_object().unwrap().clone(), Vec::new());
    (entry.translate)(&mut from);
    from.finish()
}

fn imported(stage_type: &str, version: u32, original: Json) -> Json {
    let Translated { mut settings, unsupported, .. } = translated(stage_type, version, original);
    assert_eq!(unsupported, []);
    // The servers take none, and an export's blank one is asked for.
    settings.remove("password");
    settings.into()
}

#[test]
fn the_postgres_client_gives_a_record_for_each_transaction_as_wal2json_does() {
    let mut db = Db::new(
        Kind::Postgres,
        "CREATE TABLE staff (id bigint PRIMARY KEY, name varchar(20), pay numeric(9,2), at timestamptz,
            photo bytea, active boolean);
         CREATE TABLE other (id int PRIMARY KEY)",
    );
    db.context.environment.time_zone = TimeZone::get("Asia/Kolkata").unwrap();
    let original = json!({
        "hikariConf.connectionString": format!("jdbc:{}", db.url()),
        "postgresCDCConfigBean.slot": db.name,
        "postgresCDCConfigBean.baseConfigBean.schemaTableConfigs": [{"schema": "public", "table": "sta%"}],
    });
    let read = db.changes(
        imported("postgres_changes", 2, original),
        r"BEGIN; INSERT INTO other VALUES (1); COMMIT;
          BEGIN; INSERT INTO staff VALUES (1, NULL, 10.50, '2026-05-04 18:45Z', '\x00ff', true);
          UPDATE staff SET id = 5000000000, pay = 'NaN'; DELETE FROM staff; COMMIT",
    );
    let [record] = &read.previews()[..] else { panic!("{:?}", read.values()) };
    let change = |kind, id: i64, pay: Json| {
        json!({
            "kind": kind, "schema": "public", "table": "staff",
            "columnnames": ["id", "name", "pay", "at", "photo", "active"],
            "columntypes":
                ["bigint", "character varying(20)", "numeric(9,2)", "timestamp with time zone", "bytea", "boolean"],
            "columnvalues": [id, null, pay, "2026-05-05 00:15:00+05:30", "00ff", true],
        })
    };
    let old = |id: i64| json!({"keynames": ["id"], "keytypes": ["bigint"], "keyvalues": [id]});
    let mut update = change("update", 5_000_000_000, Json::Null);
    update["oldkeys"] = old(1);
    let delete = json!({"kind": "delete", "schema": "public", "table": "staff", "oldkeys": old(5_000_000_000)});
    assert_eq!(record.value["change"], json!([change("insert", 1, json!(10.5)), update, delete]));
    let types = json!(record.types);
    let paths = ["/xid", "/change[0]/columnvalues[0]", "/change[0]/columnvalues[2]", "/change[1]/columnvalues[0]"];
    assert_eq!(paths.map(|path| &types[path]), ["INTEGER", "INTEGER", "DOUBLE", "LONG"]);
    let time = record.value["timestamp"].as_str().unwrap();
    assert!(time.ends_with("+05:30") && time.parse::<jiff::Timestamp>().unwrap() <= jiff::Timestamp::now(), "{time}");
    let (xid, lsn) = (record.value["xid"].to_string(), &record.value["nextlsn"]);
    assert_eq!(
        json!(record.attributes),
        json!({"postgres.cdc.xid": xid, "postgres.cdc.timestamp": time, "postgres.cdc.lsn": lsn})
    );
}

#[test]
fn the_postgres_clients_later_settings_are_mapped_or_reported() {
    let settings = imported(
        "postgres_changes",
        6,
        json!({
            "hikariConf.connection.connectionString": "jdbc:postgresql://db.example.com/sales",
            "hikariConf.connection.username": "ann",
            "hikariConf.sslMode": "VERIFY_CA",
            "hikariConf.caPem": "PEM",
            "hikariConf.driverProperties": [{}],
            "postgresCDCConfigBean.startValue": "DATE",
            "postgresCDCConfigBean.startDate": "05-04-2026 18:45:00",
            "postgresCDCConfigBean.dbTimeZone": "Europe/Berlin",
            "postgresCDCConfigBean.removeSlotOnClose": true,
            "postgresCDCConfigBean.postgresChangeTypes": ["INSERT", "DELETE"],
        }),
    );
    assert_eq!(
        json!(
            ["url", "user", "ca_certificate", "slot", "start_time", "temporary_slot", "updates", "deletes"]
                .map(|it| &settings[it])
        ),
        json!([
            "jdbc:postgresql://db.example.com/sales?sslmode=verify-ca",
            "ann",
            "PEM",
            "sdc",
            "2026-05-04T16:45:00Z",
            true,
            false,
            true
        ])
    );
    for (version, original) in [
        (6, json!({"postgresCDCConfigBean.parseDateTime": true})),
        (6, json!({"postgresCDCConfigBean.startValue": "DATE", "postgresCDCConfigBean.startDate": "${since}"})),
        (7, json!({})),
    ] {
        let unsupported = translated("postgres_changes", version, original).unsupported;
        assert!(matches!(&unsupported[..], [only] if !only.harmless), "{unsupported:?}");
    }
}

#[test]
fn the_binary_log_origin_gives_data_collectors_events() {
    for kind in [Kind::MariaDb, Kind::MySql] {
        let mut db = Db::new(
            kind,
            "CREATE TABLE a (id int unsigned PRIMARY KEY, flag boolean, size enum('s', 'm'), tags set('x', 'y', 'z'),
                bits bit(4), at datetime(6), year year, pay decimal(9,2), code varbinary(3), photo blob, more json)",
        );
        db.context.environment.time_zone = TimeZone::get("Asia/Kolkata").unwrap();
        let original = json!({
            "config.hostname": "127.0.0.1", "config.port": kind.port().to_string(), "config.username": "root",
            "config.serverId": "999", "config.includeTables": format!("{}.%", db.name), "config.ignoreTables": null,
        });
        let insert = r#"INSERT INTO a VALUES (4294967295, true, 'm', 'x,z', 5, '1970-01-02 00:00:00.123456',
            2026, 1.5, 'abc', 'abc', '{"a":["b c"]}')"#;
        let mut settings = imported("mysql_changes", 2, original);
        settings["contents"] = "event".into();
        let read = db.changes(settings.clone(), &format!("{insert}; UPDATE a SET id = 1; DELETE FROM a"));
        let row = |id| {
            json!({"id": id, "flag": 1, "size": 2, "tags": 5, "bits": "{0, 2}", "at": 86_400_123, "year": 2026,
                "pay": "1.50", "code": "abc", "photo": "YWJj", "more": r#"{"a":["b c"]}"#})
        };
        let values = read.values();
        let outline: Vec<_> = values.iter().map(|it| json!([it["Type"], it.get("OldData"), it.get("Data")])).collect();
        assert_eq!(
            outline,
            [json!(["INSERT", null, row(-1)]), json!(["UPDATE", row(-1), row(1)]), json!(["DELETE", row(1), null])]
        );
        assert_eq!(read.attributes("sdc.operation.type"), ["1", "3", "2"]);
        let first = &values[0];
        assert_eq!(json!([first["Database"], first["Table"], first["ServerId"]]), json!([db.name, "a", 1]));
        assert!(
            (0..600_000).contains(&(jiff::Timestamp::now().as_millisecond() - first["Timestamp"].as_i64().unwrap()))
        );
        if kind == Kind::MySql {
            let offset: Json = serde_json::from_str(first["Offset"].as_str().unwrap()).unwrap();
            assert_eq!(offset["incompleteTransactions"], json!({first["GTID"].as_str().unwrap(): first["SeqNo"]}));
        } else {
            assert_eq!(
                first["Offset"],
                format!("{}:{}", first["BinLogFilename"].as_str().unwrap(), first["BinLogPosition"])
            );
        }
        db.run(insert);
        settings["start"] = "snapshot".into();
        assert_eq!(db.open(settings, None).drain().values()[0]["Data"], row(-1));
    }
}

#[test]
fn the_binary_log_origins_third_version_has_a_jdbc_connection() {
    let mut original = json!({
        "connection.connectionString": "jdbc:mysql://db.example.com:3307?useSsl=true",
        "connection.username": "ann",
        "config.serverId": "${id}",
        "config.startFromBeginning": true,
    });
    let settings = imported("mysql_changes", 3, original.clone());
    assert_eq!(
        json!(["url", "user", "server_id", "start", "ignore"].map(|name| &settings[name])),
        json!(["jdbc:mysql://db.example.com:3307?useSsl=true", "ann", "${id}", "oldest", ""])
    );
    original["config.initialOffset"] = "bin.000002:4".into();
    let settings = imported("mysql_changes", 3, original);
    assert_eq!([&settings["start"], &settings["start_position"]], ["position", "bin.000002:4"]);
}
