//! A system engine with a few stages and a type of connection, and pipelines made of them.

use millrace_model::{Catalog, End, EngineType, Pipeline, Place, PlaceKind, Portable, Stage, secrets};
use millrace_server::{Exported, Opened, SystemEngine};
use serde_json::{Value, from_value, json};

pub struct FakeSystem(Catalog);

impl FakeSystem {
    pub fn new() -> Self {
        let stage = |name: &str, role: &str, library: &str, fields: Value| {
            let outputs = if role == "origin" { "one" } else { "none" };
            let definition = json!({
                "type": name, "label": name, "summary": "", "help": "", "role": role, "library": library, "icon": "",
                "outputs": {"type": outputs}, "fields": fields,
            });
            from_value(definition).unwrap()
        };
        let field = |name: &str, kind: &str| {
            let (kind, address) = (json!({"type": kind}), name == "host");
            json!({"name": name, "label": name, "help": "", "kind": kind, "required": true, "address": address})
        };
        let mut connection = field("connection", "connection");
        connection["kind"]["connection_type"] = json!("server");
        let mut back_end = [connection.clone(), field("host", "text"), field("login", "secret")];
        back_end[0]["required"] = json!(false);
        back_end[0]["default"] = json!("");
        back_end[1..].iter_mut().for_each(|own| own["when"] = json!([{"field": "connection", "any_of": [""]}]));
        let set_based = |engine| Catalog {
            engine,
            stages: vec![stage("rows", "origin", "basic", json!([])), stage("sink", "destination", "basic", json!([]))],
            pipeline_settings: from_value(json!(back_end)).unwrap(),
            ..Catalog::default()
        };
        let others = [EngineType::Transformer, EngineType::Snowflake].map(set_based).into();
        let stages = vec![
            stage("source", "origin", "basic", json!([field("folder", "text")])),
            stage("sink", "destination", "basic", json!([])),
            stage("drop", "destination", "basic", json!([field("folder", "text")])),
            stage("upload", "destination", "remote", json!([field("host", "text"), field("login", "secret")])),
            stage("table", "destination", "basic", json!([connection])),
        ];
        let fields = [field("host", "text"), field("login", "secret")];
        let server =
            json!({"type": "server", "label": "Server", "summary": "", "contents": "Tables", "fields": fields});
        Self(Catalog { stages, others, connections: vec![from_value(server).unwrap()], ..Catalog::default() })
    }
}

impl SystemEngine for FakeSystem {
    fn catalog(&self) -> &Catalog {
        &self.0
    }

    /// An "archive" is a JSON list of documents, each of which may have `labels`.
    fn import(&self, file: &[u8]) -> Result<Opened, String> {
        assert_ne!(file, b"panic", "the importer was told to fail");
        let members: Vec<Value> =
            serde_json::from_slice(file).map_err(|_| "it is not a list of pipelines".to_owned())?;
        let mut opened = Opened::default();
        for mut member in members {
            let labels = member.as_object_mut().and_then(|member| member.remove("labels"));
            let labels = labels.map(|labels| from_value(labels).unwrap()).unwrap_or_default();
            match from_value(member) {
                Ok(pipeline) => {
                    let secrets_needed = secrets::needed(&pipeline, &self.0);
                    opened.pipelines.push(Portable { pipeline, labels, secrets_needed });
                }
                Err(_) => opened.refused.push("a member is no pipeline".to_owned()),
            }
        }
        Ok(opened)
    }

    fn export(&self, pipelines: Vec<Portable>) -> Exported {
        let file_name = format!("{}.json", pipelines[0].pipeline.name);
        let member = |Portable { pipeline, labels, .. }| {
            let mut member = json!(self.without_credentials(&pipeline));
            member["labels"] = json!(labels);
            member
        };
        let bytes = pipelines.into_iter().map(member).collect::<Value>().to_string().into();
        Exported { file_name, media_type: "application/json", bytes }
    }

    fn without_credentials(&self, document: &Pipeline) -> Pipeline {
        let mut document = document.clone();
        secrets::replace(&mut document, &self.0, |_| Some(secrets::LEFT_OUT.to_owned()));
        document
    }

    fn samples(&self) -> Vec<(String, Pipeline)> {
        let sample = Pipeline { description: "Sends files away".to_owned(), ..uploading("sample-s3cret") };
        vec![("upload".to_owned(), sample)]
    }

    fn ends(&self, document: &Pipeline) -> Vec<(String, End)> {
        let end = |stage: &Stage| {
            let text = |name: &str| {
                let text = stage.settings.get(name)?.as_str()?.to_owned();
                let fill = |text: String, (name, value): (_, &String)| text.replace(&format!("${{{name}}}"), value);
                Some(document.parameters.iter().fold(text, fill))
            };
            let end = match stage.stage_type.as_str() {
                "source" => Place::folder(&text("folder")?).read(),
                "drop" => Place::folder(&text("folder")?).written(),
                _ => Place::new(PlaceKind::Table, "Server", [text("host")?]).named("rows").written(),
            };
            Some((stage.id.clone(), end))
        };
        document.stages.iter().filter_map(end).collect()
    }

    fn offset_in(&self, checkpoint_body: &Value) -> Value {
        checkpoint_body["offset"].clone()
    }

    /// Any object is an offset.
    fn checkpoint_from(&self, _: &Pipeline, offset: &Value) -> Result<Value, String> {
        if offset.is_object() { Ok(json!({"offset": offset})) } else { Err("An offset is an object.".to_owned()) }
    }
}

/// A valid pipeline with the parameter `FOLDER`.
pub fn copying(name: &str) -> Pipeline {
    let stages = json!([
        {"id": "read", "type": "source", "settings": {"folder": "${FOLDER}"}},
        {"id": "write", "type": "sink", "inputs": ["read"]},
    ]);
    from_value(json!({"format": 1, "name": name, "parameters": {"FOLDER": "/in"}, "stages": stages})).unwrap()
}

/// A valid pipeline from the folder `FOLDER` to the folder `TO`.
pub fn moving(name: &str) -> Pipeline {
    let mut pipeline = copying(name);
    pipeline.parameters.insert("TO".to_owned(), "/out".to_owned());
    pipeline.stages[1].stage_type = "drop".to_owned();
    pipeline.stages[1].settings.insert("folder".to_owned(), "${TO}".into());
    pipeline
}

/// A valid pipeline that needs the library `remote`. Its second stage logs in to the parameter `HOST`.
pub fn uploading(login: &str) -> Pipeline {
    let mut pipeline = copying("Upload");
    pipeline.parameters.insert("HOST".to_owned(), "files.test".to_owned());
    pipeline.stages[1].stage_type = "upload".to_owned();
    pipeline.stages[1].settings = from_value(json!({"host": "${HOST}", "login": login})).unwrap();
    pipeline
}

/// A pipeline whose second stage has this as its connection.
pub fn connecting(name: &str, connection: &str) -> Pipeline {
    let mut pipeline = copying(name);
    pipeline.stages[1].stage_type = "table".to_owned();
    pipeline.stages[1].settings.insert("connection".to_owned(), connection.into());
    pipeline
}

/// A set-based pipeline, whose own settings say where its back end is.
pub fn computing(engine: EngineType, settings: Value) -> Pipeline {
    let stages = json!([{"id": "read", "type": "rows"}, {"id": "write", "type": "sink", "inputs": ["read"]}]);
    from_value(json!({"format": 1, "name": "Sums", "engine": engine, "settings": settings, "stages": stages})).unwrap()
}

/// The request for a connection.
pub fn server(name: &str, host: &str, login: &str) -> Value {
    json!({"name": name, "type": "server", "settings": {"host": host, "login": login}})
}

/// A valid fragment whose one stage logs in to `host`.
pub fn sending(host: &str, login: &str) -> Pipeline {
    let stages = json!([{"id": "send", "type": "upload", "settings": {"host": host, "login": login}}]);
    from_value(json!({"format": 1, "name": "Send", "kind": "fragment", "stages": stages})).unwrap()
}

/// A pipeline that ends in a box of `fragment`, which no hub has filed yet.
pub fn using(name: &str, fragment: &Pipeline) -> Pipeline {
    let mut pipeline = copying(name);
    let stage = json!({"id": "write", "type": "fragment", "inputs": ["read"], "fragment": {"document": fragment}});
    pipeline.stages[1] = from_value(stage).unwrap();
    pipeline
}
