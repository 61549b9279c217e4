//! The pipeline settings of an export.

use millrace_model::Parameters;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Json, json};

use super::java::{Method, without_comments};

pub fn translate(is_spark: bool, from: &mut Translation, parameters: &mut Parameters) {
    // Transformer keeps these outside the pipeline, so they become parameters.
    let mut parameter = |from: &mut Translation, setting: &str, name: &str, default: &str| {
        parameters.entry(name.to_owned()).or_insert_with(|| default.to_owned());
        from.set(setting, format!("${{{name}}}"));
    };
    if is_spark {
        parameter(from, "url", "SPARK_URL", "sc://localhost:15002");
        translate_spark(from);
    } else {
        from.text("account", "connectionString", "");
        parameter(from, "user", "SNOWFLAKE_USER", "");
        parameter(from, "password", "SNOWFLAKE_PASSWORD", "");
        for (ours, theirs) in [("role", "role"), ("warehouse", "warehouse"), ("database", "db"), ("schema", "schema")] {
            from.text(ours, theirs, "");
        }
        from.table("functions", "udfConfigBeans", translate_function);
    }
    if from.get_text("executionMode", "") == "STREAMING" {
        from.set("mode", "streaming");
        from.number("trigger_millis", "triggerInterval", 2000);
    }
    from.set(
        "count_input_rows",
        !from.get_flag("ludicrousMode", false) || from.get_flag("ludicrousModeInputCount", false),
    );
}

fn translate_spark(from: &mut Translation) {
    let rows = from.get("sparkConfigs").and_then(Json::as_array).cloned().unwrap_or_default();
    let named = rows.iter().filter_map(|row| Some((row["key"].as_str().filter(|key| !key.is_empty())?, &row["value"])));
    let (of_session, of_cluster): (Vec<_>, Vec<_>) = named.partition(|(key, _)| key.starts_with("spark.sql."));
    // Transformer ran on Spark 2 and 3, where a cast that fails gives null.
    let lenient = json!({"name": "spark.sql.ansi.enabled", "value": "false"});
    let properties = of_session.into_iter().map(|(name, value)| json!({"name": name, "value": value}));
    from.set("properties", [lenient].into_iter().chain(properties).collect::<Vec<_>>());
    if !of_cluster.is_empty() {
        from.harmless("Spark properties that only the cluster can set", "sparkConfigs");
    }
    if !without_comments(&from.get_text("preprocessScript", "")).trim().is_empty() {
        from.unsupported("A preprocessing script in Scala", "preprocessScript");
    }
}

fn translate_function(row: &mut Translation) {
    let (source, name) = (row.get_text("javaUDF", ""), row.get_text("javaFunctionName", ""));
    if !row.has("sqlName") {
        return;
    }
    let Some(method) = Method::find(&source, &name).filter(|_| row.get_text("uploadType", "INLINE") == "INLINE") else {
        return row.unsupported("A Java function in a jar, or with other types than numbers, text and booleans", []);
    };
    row.text("name", "sqlName", "");
    if let Some(sql) = method.as_sql() {
        row.set("arguments", method.parameters.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", "));
        row.set("body", sql);
        return row.harmless("The Java of a function that is now SQL, in which dividing by zero fails", "javaUDF");
    }
    let arguments = method.parameters.iter().map(|(name, sql_type)| format!("{name} {sql_type}"));
    row.set("language", "java");
    row.set("arguments", arguments.collect::<Vec<_>>().join(", "));
    row.set("returns", method.returns);
    row.set("handler", format!("{}.{name}", method.class));
    row.set("body", source);
}
