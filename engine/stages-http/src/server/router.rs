//! HTTP Router.

use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Context, Example, Form, Json, Logic, Output, OutputName, Processor, Role, SettingError, StageType,
    json,
};

use super::{METHOD, PATH};

/// Routes a request's records by its method and path.
///
/// A record takes the first route that matches, or else the default output. In a route's path, `{NAME}` matches one
/// segment and puts it in the attribute `path.NAME`, and a last segment `*` matches all that is left.
#[derive(Form)]
pub struct HttpRouter {
    /// The routes, tried in order.
    #[setting(tab = "Routes", default = json!([{"output": "1"}]))]
    routes: Vec<Route>,
    /// Makes the default output a route like the others. A record that matches none is then an error.
    default_is_route: bool,
    /// The method of the default output's route.
    #[setting(default = "any", when(default_is_route = true))]
    default_method: Method,
    /// The path of the default output's route.
    #[setting(default = "/", when(default_is_route = true))]
    default_path: String,
    /// Routes as Data Collector does: a record takes every route whose path is any part of the request's.
    #[setting(advanced)]
    match_any_part: bool,
}

#[derive(Form)]
struct Route {
    /// The name of the output, which links refer to.
    output: OutputName,
    /// The request's method.
    #[setting(default = "any")]
    method: Method,
    /// The request's path.
    #[setting(default = "/", example = "/orders/{id}")]
    path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Method {
    Any,
    #[choice(label = "GET")]
    Get,
    #[choice(label = "POST")]
    Post,
    #[choice(label = "PUT")]
    Put,
    #[choice(label = "PATCH")]
    Patch,
    #[choice(label = "DELETE")]
    Delete,
    #[choice(label = "HEAD")]
    Head,
    #[choice(label = "OPTIONS")]
    Options,
}

impl StageType for HttpRouter {
    const ABOUT: About = About {
        stage_type: "http_router",
        label: "HTTP Router",
        role: Role::Processor,
        library: crate::LIBRARY,
        icon: icondata_lu::LuRoute,
        streamsets: &["com_streamsets_pipeline_stage_processor_httprouter_HttpRouterDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Pick out a POST to /orders",
        settings: "
routes:
  - output: read
    method: get
    path: /orders/{id}
  - output: create
    method: post
    path: /orders",
        input: r#"{"item": "pen"}"#,
        outputs: &["", r#"{"item": "pen"}"#, ""],
    }];

    fn translate(from: &mut Translation) {
        let own_lanes = from.lanes().to_vec();
        let rows = from.get("routerLaneConfigs").and_then(Json::as_array).map_or(0, Vec::len);
        let (mut lanes, mut last) = (Vec::new(), None);
        from.table("routes", "routerLaneConfigs", |row| {
            // Inside a fragment, the stage's lanes have a prefix that its settings may lack.
            let named = row.get_text("outputLane", "");
            let same = own_lanes.iter().find(|lane| **lane == named);
            let lane = same.or_else(|| own_lanes.iter().find(|lane| !named.is_empty() && lane.ends_with(&named)));
            lanes.push(lane.cloned().unwrap_or(named));
            if lanes.len() == rows {
                last = Some((row.get_text("httpMethod", "GET").to_lowercase(), row.get_text("pathParam", "/")));
            } else {
                row.set("output", lanes.len().to_string());
                row.same_choice("method", "httpMethod", "GET");
                row.text("path", "pathParam", "/");
            }
        });
        // Data Collector's router has no default output, so its last route takes that.
        if let Some((method, path)) = last {
            from.set("default_is_route", true);
            from.set("default_method", method);
            from.set("default_path", path);
        }
        from.set("match_any_part", true);
        from.reorder_lanes(lanes);
    }

    fn build(mut self, _: &Context) -> Result<Logic, SettingError> {
        if self.default_is_route {
            let (output, path) = (OutputName("default".to_owned()), std::mem::take(&mut self.default_path));
            self.routes.push(Route { output, method: self.default_method, path });
        }
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Processor for HttpRouter {
    fn process(&self, mut record: Record, output: &mut Output) {
        let [method, path] = [METHOD, PATH].map(|name| record.header.attribute(name).unwrap_or_default().into_owned());
        let routes = self.routes.iter().enumerate().filter(|(_, route)| route.method.admits(&method));
        let mut is_routed = false;
        for (lane, route) in routes {
            if self.match_any_part && path.contains(&route.path) {
                is_routed = true;
                output.emit_to(lane, record.clone());
            } else if let Some(values) = captures(&route.path, &path).filter(|_| !self.match_any_part) {
                values
                    .into_iter()
                    .for_each(|(name, value)| record.header.set_attribute(&format!("{PATH}.{name}"), value));
                return output.emit_to(lane, record);
            }
        }
        match (is_routed, self.default_is_route) {
            (true, _) => {}
            (false, false) => output.emit_to(self.routes.len(), record),
            (false, true) => {
                let names: Vec<_> = self.routes.iter().map(|route| route.output.0.as_str()).collect();
                let message = format!("{method} {path} matches none of the routes ({}).", names.join(", "));
                output.reject(record, RecordError::new("CONTAINER_0001", message));
            }
        }
    }
}

impl Method {
    fn admits(self, method: &str) -> bool {
        self == Self::Any || Self::OPTIONS.iter().any(|(it, name, _)| *it == self && name.eq_ignore_ascii_case(method))
    }
}

/// What the pattern's `{NAME}` segments stand for, if the path matches it.
fn captures<'a>(pattern: &'a str, path: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let segments = |text: &'a str| text.split('/').filter(|segment| !segment.is_empty());
    let (mut wanted, mut given, mut values) = (segments(pattern).peekable(), segments(path), Vec::new());
    while let Some(segment) = wanted.next() {
        match segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => values.push((name, given.next()?)),
            None if segment == "*" && wanted.peek().is_none() => return Some(values),
            None if given.next()? == segment => {}
            None => return None,
        }
    }
    given.next().is_none().then_some(values)
}
