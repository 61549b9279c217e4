//! StreamSets' files, made up.

use serde_json::{Value, json};

use crate::Desk;

pub const POLL_KEY: &str = "$com.streamsets.datacollector.pollsource.offset$";

fn pairs(settings: &Value, key: &str) -> Value {
    settings.as_object().unwrap().iter().map(|(name, value)| json!({key: name, "value": value})).collect()
}

/// A stage's class, and its settings.
pub type Stage = (&'static str, Value);

/// An origin and a destination, as `pipeline.json` holds them.
pub fn config(title: &str, parameters: &Value, origin: Stage, destination: Stage) -> Value {
    let stage = |name: &str, (class, settings): Stage, lanes: &str| {
        let class = format!("com_streamsets_pipeline_stage_{class}");
        json!({"instanceName": name, "stageName": class, "configuration": pairs(&settings, "name"), lanes: ["lane"]})
    };
    let is_tail = origin.0.contains("Tail");
    let mut stages = vec![stage("read", origin, "outputLanes"), stage("write", destination, "inputLanes")];
    if is_tail {
        stages[0]["outputLanes"] = json!(["lane", "files"]);
        stages.push(stage("drop", trash(), "inputLanes"));
        stages[2]["inputLanes"] = json!(["files"]);
    }
    let settings = json!({"constants": pairs(parameters, "key")});
    json!({"schemaVersion": 6, "title": title, "configuration": pairs(&settings, "name"), "stages": stages})
}

pub fn export(title: &str, origin: Stage, destination: Stage) -> String {
    json!({"pipelineConfig": config(title, &json!({}), origin, destination)}).to_string()
}

/// Puts a pipeline and its offset into the data directory `sdc`.
pub fn store(desk: &Desk, config: &Value, offsets: &Value) {
    let id = format!("{}0a1b", config["title"].as_str().unwrap());
    desk.write(&format!("sdc/pipelines/{id}/pipeline.json"), &config.to_string());
    desk.write(&format!("sdc/pipelines/{id}/info.json"), "{}");
    desk.write(&format!("sdc/runInfo/{id}/0/offset.json"), &json!({"version": 2, "offsets": offsets}).to_string());
}

pub fn trash() -> Stage {
    ("destination_devnull_NullDTarget", json!({}))
}

pub fn files_in(folder: &str) -> Stage {
    let settings = json!({"configs.dirPathTemplate": folder, "configs.dataFormat": "JSON"});
    ("destination_localfilesystem_LocalFileSystemDTarget", settings)
}

pub fn directory(folder: &str) -> Stage {
    let settings = json!({
        "conf.spoolDir": folder,
        "conf.filePattern": "*.csv",
        "conf.useLastModified": "LEXICOGRAPHICAL",
        "conf.dataFormat": "DELIMITED",
        "conf.dataFormatConfig.csvHeader": "WITH_HEADER",
    });
    ("origin_spooldir_SpoolDirDSource", settings)
}

pub fn query(url: &str, password: &str) -> Stage {
    let settings = json!({
        "query": "SELECT id FROM orders WHERE id > ${OFFSET} ORDER BY id",
        "isIncrementalMode": true,
        "initialOffset": "0",
        "offsetColumn": "id",
        "hikariConfigBean.connectionString": url,
        "hikariConfigBean.username": "loader",
        "hikariConfigBean.password": password,
    });
    ("origin_jdbc_JdbcDSource", settings)
}

/// An export whose origin is inside a fragment called “Source”.
pub fn with_fragment(title: &str, origin: Stage) -> String {
    let ids = json!({"conf.fragmentId": "source", "conf.fragmentInstanceId": "Box"});
    let mut host = config(title, &json!({}), ("origin_fragment_FragmentSource", ids), trash());
    let mut copy = config("Source", &json!({}), origin, trash());
    copy["stages"].as_array_mut().unwrap().truncate(1);
    copy["stages"][0]["instanceName"] = "Box_read".into();
    (copy["fragmentId"], copy["fragmentInstanceId"]) = ("source".into(), "Box".into());
    host["fragments"] = json!([copy]);
    json!({"pipelineConfig": host}).to_string()
}
