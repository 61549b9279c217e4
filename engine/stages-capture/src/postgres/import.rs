//! The mapping of StreamSets' PostgreSQL CDC Client.

use jiff::civil::DateTime;
use millrace_record::java;
use millrace_stage::Json;
use millrace_stage::streamsets::Translation;
use millrace_stages_database::Database;

/// Later ones can shape their records in ways whose settings are not known here.
const LAST_KNOWN_VERSION: u32 = 6;

pub fn translate(from: &mut Translation) {
    from.under(&["hikariConf.connection.", "hikariConf."], |from| {
        Database::translate(from);
        translate_tls(from);
    });
    from.under(&["postgresCDCConfigBean.baseConfigBean.", "postgresCDCConfigBean."], |from| {
        from.text("slot", "slot", "sdc");
        from.flag("temporary_slot", "removeSlotOnClose", false);
        from.number("batch_size", "maxBatchSize", 100);
        from.table("tables", "schemaTableConfigs", |row| {
            row.text("schema", "schema", "");
            row.text("table", "table", "");
            row.text("exclude", "excludePattern", "");
        });
        let wanted = from.get("postgresChangeTypes").and_then(Json::as_array).cloned();
        for (ours, theirs) in [("inserts", "INSERT"), ("updates", "UPDATE"), ("deletes", "DELETE")] {
            from.set(ours, wanted.as_ref().is_none_or(|wanted| wanted.iter().any(|it| it == theirs)));
        }
        translate_start(from);
        if from.get_flag("parseDateTime", false) {
            from.unsupported("Parsing the times in wal2json's records", "parseDateTime");
        }
    });
    if from.version() > LAST_KNOWN_VERSION {
        from.unsupported("The PostgreSQL CDC Client after version 6", []);
    }
    from.set("contents", "transaction");
    from.set("values", "json");
    from.set("split_key_changes", false);
    from.set("join_partitions", false);
}

fn translate_start(from: &mut Translation) {
    match from.choice("start", "startValue", "LATEST", &[("LATEST", "slot"), ("LSN", "lsn"), ("DATE", "time")]).as_str()
    {
        "LSN" => from.text("start_lsn", "startLSN", ""),
        "DATE" => {
            let local = DateTime::strptime("%m-%d-%Y %H:%M:%S", from.get_text("startDate", "")).ok();
            let zone = java::time_zone(&from.get_text("dbTimeZone", "UTC")).ok();
            match local.zip(zone).and_then(|(local, zone)| zone.to_timestamp(local).ok()) {
                Some(time) => from.set("start_time", time.to_string()),
                None if from.get_text("startDate", "").contains("${") => {
                    from.unsupported("A parameter as the start date of the PostgreSQL CDC Client", "startDate");
                }
                None => from.text("start_time", "startDate", ""),
            }
        }
        _ => {}
    }
}

/// The stage's own TLS settings become those of its connection.
fn translate_tls(from: &mut Translation) {
    let mode = from.get_text("sslMode", "DISABLED").to_lowercase().replace("required", "require").replace('_', "-");
    let url = from.get_text("connectionString", "");
    if mode == "disabled" || url.is_empty() {
        return;
    }
    if from.get("driverProperties").is_some_and(|rows| !millrace_stage::streamsets::is_blank(rows)) {
        return from.unsupported("Additional JDBC properties beside an SSL mode", ["driverProperties", "sslMode"]);
    }
    from.set("url", format!("{url}{}sslmode={mode}", if url.contains('?') { '&' } else { '?' }));
    if mode != "require" {
        from.text("ca_certificate", "caPem", "");
    }
}
