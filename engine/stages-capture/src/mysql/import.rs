//! The mapping of StreamSets' MySQL Binary Log origin.

use millrace_model::secrets;
use millrace_stage::streamsets::Translation;
use millrace_stages_database::Database;

pub fn translate(from: &mut Translation) {
    from.under(&["config."], |from| {
        // Version 3 has a JDBC connection in place of the host and the port.
        match from.get("hostname") {
            Some(_) => translate_host(from),
            None => from.under(&["connection."], Database::translate),
        }
        from.number("server_id", "serverId", 999);
        from.number("batch_size", "maxBatchSize", 1000);
        from.text("include", "includeTables", "");
        from.text("ignore", "ignoreTables", "");
        if from.has("initialOffset") {
            from.set("start", "position");
            from.text("start_position", "initialOffset", "");
        } else if from.get_flag("startFromBeginning", false) {
            from.set("start", "oldest");
        }
    });
    from.set("values", "data_collector");
    from.set("split_key_changes", false);
}

fn translate_host(from: &mut Translation) {
    let port = Some(from.get_text("port", "")).filter(|port| !port.is_empty()).unwrap_or_else(|| "3306".to_owned());
    let tls = if from.get_flag("useSsl", false) { "?sslmode=require" } else { "" };
    if from.has("hostname") {
        from.set("url", format!("mysql://{}:{port}{tls}", from.get_text("hostname", "")));
    }
    from.text("user", "username", "");
    // An export leaves it blank, which would pass for a login that needs none.
    match from.has("password") {
        true => from.text("password", "password", ""),
        false => from.set("password", secrets::LEFT_OUT),
    }
}
