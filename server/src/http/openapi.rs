//! The parts of the OpenAPI document that are the same for every route.

use axum::http::Method;
use millrace_model::Kind;
use millrace_protocol::ApiError;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

use crate::security::Audience;

const API_TOKEN: &str = "api_token";
const ENGINE_TOKEN: &str = "engine_token";
const AGENT_TOKEN: &str = "agent_token";
const DEPLOYMENT_TOKEN: &str = "deployment_token";

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Millrace hub",
        description = "Ids are opaque text, and times are milliseconds since the Unix epoch."
    ),
    // `Kind` is recursive, so it is not found by following the types that routes name.
    components(schemas(ApiError, Kind))
)]
struct Preamble;

pub fn preamble() -> OpenApi {
    let mut document = <Preamble as utoipa::OpenApi>::openapi();
    let schemes = [
        (API_TOKEN, "An API token. A browser sends its session's cookie instead."),
        (ENGINE_TOKEN, "An engine token."),
        (AGENT_TOKEN, "A provisioning agent's token."),
        (DEPLOYMENT_TOKEN, "A deployment's token, from its Kubernetes Secret."),
    ];
    for (name, description) in schemes {
        let scheme = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(description)).build();
        document.components.get_or_insert_default().add_security_scheme(name, SecurityScheme::Http(scheme));
    }
    document
}

pub fn operations(document: &mut OpenApi) -> impl Iterator<Item = (Method, &str, &mut Operation)> {
    document.paths.paths.iter_mut().flat_map(|(path, item)| {
        let slots = [
            (Method::GET, &mut item.get),
            (Method::POST, &mut item.post),
            (Method::PUT, &mut item.put),
            (Method::PATCH, &mut item.patch),
            (Method::DELETE, &mut item.delete),
        ];
        slots.into_iter().filter_map(|(method, operation)| Some((method, path.as_str(), operation.as_mut()?)))
    })
}

/// Says who may call the operation, and how it fails.
pub fn complete(operation: &mut Operation, audience: Audience) {
    let scheme = match audience {
        Audience::Anyone => None,
        Audience::Engines => Some(ENGINE_TOKEN),
        Audience::Agents => Some(AGENT_TOKEN),
        Audience::Pods => Some(DEPLOYMENT_TOKEN),
        Audience::Users => Some(API_TOKEN),
    };
    operation.security = Some(scheme.into_iter().map(|name| SecurityRequirement::new(name, [""; 0])).collect());
    let failure = ResponseBuilder::new()
        .description("A failure, with its cause")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ApiError"))));
    operation.responses.responses.insert("default".to_owned(), failure.build().into());
}
