//! The mapping of StreamSets' Snowflake destination.

use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Json, json};

use crate::connection::Snowflake;

const NULL: &str = "\\N";
const TYPE_DEFAULTS: [&str; 12] = [
    "arrayDefault",
    "binaryDefault",
    "booleanDefault",
    "charDefault",
    "dateDefault",
    "doubleDefault",
    "numberDefault",
    "timeDefault",
    "timestampNtzDefault",
    "timestampTzDefault",
    "varcharDefault",
    "variantDefault",
];

pub fn translate(from: &mut Translation) {
    from.under(&["config.snowflake."], |from| {
        Snowflake::translate(from);
        for name in ["warehouse", "database", "schema", "table"] {
            from.text(name, name, "");
        }
        // The later name is spelt so in exports.
        let creates = from.get_flag(["driftTtableAutoCreate", "tableAutoCreate"], false);
        let drifts = from.get_flag("config.data.dataDriftEnabled", true);
        from.set("create_tables", creates && drifts);
        from.set("new_fields", if drifts { "add_columns" } else { "error" });
        report_staging(from);
    });
    from.under(&["config.data.", "config.data.csvDataFormatConfig.", "config.data.csvFileFormatConfig."], |from| {
        from.flag("upper_case", "upperCaseSchema", true);
        from.flag("text_columns", "alwaysCreateVarcharColumns", false);
        if from.get_flag("cdcData", false) {
            from.set("mode", "merge");
            translate_keys(from);
        }
        translate_data(from);
    });
}

/// However the rows travel, they arrive the same.
fn report_staging(from: &mut Translation) {
    if from.get_flag("usePipe", false) {
        from.unsupported("Loading through Snowpipe", ["usePipe", "pipe"]);
    } else if from.has("stage") || from.has("fileFormat") {
        from.harmless(
            "A Snowflake stage or file format of the pipeline's own",
            ["stage", "fileFormat", "config.stageLocation"],
        );
    }
    if from.get_text("onErrorConfigStage.onErrorOption", "DEFAULT").starts_with("SKIP_FILE") {
        from.unsupported("Skipping a whole staged file for its bad rows", "onErrorConfigStage.onErrorOption");
    }
}

fn translate_keys(from: &mut Translation) {
    let location = from.get_text("pkLocation", "");
    if from.get_flag("getPKInformationFromSnowflake", false) || location == "HEADER" || location == "SNOWFLAKE" {
        return;
    }
    from.table("keys", "tableKeyBeans", |row| {
        row.text("table", "table", "");
        row.list("columns", "keyColumns");
    });
}

fn translate_data(from: &mut Translation) {
    from.text("row", "rowFieldPath", "/");
    let ignored = from.get_text("ignoreFields", "");
    let ignored = ignored.split(',').map(|name| name.trim().trim_start_matches('/')).filter(|name| !name.is_empty());
    from.set("ignored_fields", ignored.collect::<Vec<_>>());
    let fills = from.get_flag("ignoreMissingFields", false);
    let uses_tables = from.get_flag("defaultsFromSnowflake", false);
    from.set(
        "missing_fields",
        if !fills {
            "error"
        } else if uses_tables {
            "leave"
        } else {
            "null"
        },
    );
    let bends = from.flag("unfit_as_null", "ignoreFieldsWithInvalidTypes", false);
    let null = from.get_text("nullValue", NULL);
    let is_custom = |name: &&str| ![NULL, null.as_str()].contains(&from.get_text(*name, NULL).as_str());
    if (fills || bends) && !uses_tables && TYPE_DEFAULTS.iter().any(is_custom) {
        from.unsupported("Default values by type in the Snowflake destination", TYPE_DEFAULTS);
    }
    let others = from.get("nullIf").and_then(Json::as_array).into_iter().flatten().filter_map(as_text);
    let null_texts: Vec<_> = [null].into_iter().chain(others).filter(|text| !text.is_empty()).collect();
    from.set("null_texts", json!(null_texts));
    from.set("round_numbers", true);
    from.flag("trim_spaces", "trimSpaces", false);
    if from.flag("replace_line_breaks", "replaceNewLines", false) {
        from.text("line_break_replacement", "newLineReplacement", "|");
    }
}
