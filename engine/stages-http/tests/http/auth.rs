//! Logins, who gets to see them, and the connection type.

use std::process::Command;

use axum::response::IntoResponse;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use millrace_model::Stage;
use millrace_stage::{Context, Json, json};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;

use crate::site::{Site, status};
use crate::{around, bench, blamed, error_codes, ids, run, with};

fn issuer(expires_in: u32) -> Site {
    Site::new(move |seen| json!({"access_token": format!("t{}", seen.number), "expires_in": expires_in}).to_string())
}

fn oauth(api: &Site, issuer: &Site, more: Json) -> Json {
    let client = json!({"client_id": "loader", "client_secret": "s&cret"});
    with(with(json!({"url": api.url(), "authentication": "oauth2", "token_url": issuer.url()}), client), more)
}

fn logins(site: &Site) -> Vec<String> {
    site.seen().iter().map(|seen| seen.header("authorization").to_owned()).collect()
}

#[test]
fn basic_bearer_and_secret_headers_reach_the_server() {
    let site = Site::new(|_| "{}");
    for settings in [
        json!({"authentication": "basic", "user": "ann", "password": "pä:ss"}),
        json!({"url": site.url().replace("//", "//ann:p%C3%A4:ss@")}),
        json!({"authentication": "bearer", "token": "abc\n"}),
        json!({"secret_headers": [{"name": "Authorization", "value": "Key k"}, {"name": "Blank"}]}),
    ] {
        run("http_client", with(json!({"url": site.url()}), settings), []);
    }
    assert_eq!(logins(&site), ["Basic YW5uOnDDpDpzcw==", "Basic YW5uOnDDpDpzcw==", "Bearer abc", "Key k"]);
}

#[test]
fn a_refused_login_fails_the_run_and_blames_no_record() {
    let site = Site::new(|_| status(401));
    let (_, ran) =
        run("http_destination", json!({"url": site.url(), "authentication": "bearer", "token": "old"}), [json!({})]);
    assert_eq!((ran.failure().code.as_str(), ran.counts.records.error), ("HTTP_21", 0));
}

#[test]
fn no_secret_follows_a_redirect_or_a_link_to_another_server() {
    let other = Site::new(|_| r#"{"id": 2}"#);
    let elsewhere = other.url();
    let site = Site::new(move |seen| match seen.target.as_str() {
        "/moved" => (status(302), [("location", "/away")]).into_response(),
        "/away" => (status(307), [("location", elsewhere.clone())]).into_response(),
        _ => ([("link", format!("<{elsewhere}>; rel=next"))], r#"{"id": 1}"#).into_response(),
    });
    let tokens = issuer(3600);
    let headers = json!({"secret_headers": [{"name": "Key", "value": "hidden"}], "headers": [{"name": "Note", "value": "hidden"}]});
    let bearer = json!({"url": site.url(), "authentication": "bearer", "token": "hidden"});
    for login in [with(bearer, headers.clone()), oauth(&site, &tokens, headers)] {
        assert_eq!(ids(&run("http_client", with(login.clone(), json!({"path": "/moved"})), []).0), [2]);
        assert_eq!(ids(&run("http_client", with(login.clone(), json!({"paging": "link_header"})), []).0), [1, 2]);
        let (bench, _) = run("http_destination", with(login, json!({"path": "/away"})), [json!({})]);
        assert_eq!(error_codes(&bench), ["HTTP_41"]);
    }
    let secrets = |site: &Site| {
        let count = |seen: &crate::site::Seen| {
            ["authorization", "key", "note"].iter().filter(|name| seen.headers.contains_key(**name)).count()
        };
        site.seen().iter().map(count).collect::<Vec<_>>()
    };
    assert_eq!((secrets(&site), secrets(&other)), (vec![3; 8], vec![0; 4]));
}

#[test]
fn a_stage_with_a_secret_does_not_let_records_choose_the_server() {
    let free = json!({"path": "${record:value('/url')}"});
    for secret in [
        json!({"authentication": "bearer", "token": "hidden"}),
        json!({"secret_headers": [{"name": "Key", "value": "hidden"}]}),
        json!({"headers": [{"name": "X-API-Key", "value": "hidden"}]}),
    ] {
        assert_eq!(blamed("http_processor", with(free.clone(), secret)), ["url"]);
    }
    assert!(blamed("http_processor", free).is_empty());
}

#[test]
fn a_token_is_kept_until_it_is_refused_or_runs_out() {
    let tokens = issuer(3600);
    let api = Site::new(|seen| (status(if seen.number == 2 { 401 } else { 200 }), "{}"));
    let (bench, _) = run("http_processor", oauth(&api, &tokens, json!({"scope": "read write"})), vec![json!({}); 4]);
    assert_eq!(
        (bench.sink.count(), logins(&api).join(",")),
        (4, "Bearer t0,Bearer t0,Bearer t0,Bearer t1,Bearer t1".to_owned())
    );
    assert_eq!(
        tokens.seen()[0].text(),
        "grant_type=client_credentials&scope=read+write&client_id=loader&client_secret=s%26cret"
    );

    let (tokens, api) = (issuer(0), Site::new(|_| "{}"));
    run("http_processor", oauth(&api, &tokens, json!({})), vec![json!({}); 2]);
    assert_eq!(logins(&api), ["Bearer t1", "Bearer t2"]);
}

#[test]
fn the_password_grant_can_log_the_client_in_by_a_header() {
    let (tokens, api) = (issuer(60), Site::new(|_| "{}"));
    let grant = json!({"grant": "password", "owner": "ann", "owner_password": "pw", "client_in_header": true,
        "token_parameters": [{"name": "audience", "value": "api"}]});
    run("http_client", oauth(&api, &tokens, grant), []);
    assert_eq!(tokens.seen()[0].text(), "grant_type=password&username=ann&password=pw&audience=api");
    assert_eq!([logins(&tokens), logins(&api)], [["Basic bG9hZGVyOnMlMjZjcmV0"], ["Bearer t0"]]);
}

#[test]
fn the_jwt_grant_signs_its_claims() {
    let (tokens, api) = (issuer(60), Site::new(|_| "{}"));
    let pem =
        String::from_utf8(Command::new("openssl").args(["genpkey", "-algorithm", "RSA"]).output().unwrap().stdout)
            .unwrap();
    let assertion = |algorithm: &str, key: &str| {
        let grant =
            json!({"grant": "jwt", "jwt_algorithm": algorithm, "jwt_key": key, "jwt_claims": r#"{"n": ${1 + 1}}"#});
        run("http_client", oauth(&api, &tokens, grant), []);
        let text = tokens.seen().last().unwrap().parameter("assertion").unwrap();
        let (signed, signature) = text.rsplit_once('.').unwrap();
        let parts: Vec<Json> =
            signed.split('.').map(|it| serde_json::from_slice(&URL_SAFE_NO_PAD.decode(it).unwrap()).unwrap()).collect();
        assert_eq!((&parts[0]["alg"], &parts[1]["n"]), (&json!(algorithm), &json!(2)));
        assert!(parts[1]["exp"].as_i64() > parts[1]["iat"].as_i64());
        (signed.as_bytes().to_vec(), URL_SAFE_NO_PAD.decode(signature).unwrap())
    };
    let (signed, signature) = assertion("RS256", &pem);
    let pair = RsaKeyPair::from_pkcs8(PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap().secret_der()).unwrap();
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, pair.public()).verify(&signed, &signature).unwrap();
    let (signed, signature) = assertion("HS512", "a2V5");
    ring::hmac::verify(&ring::hmac::Key::new(ring::hmac::HMAC_SHA512, b"key"), &signed, &signature).unwrap();
}

#[test]
fn validation_tells_a_wrong_login_from_a_wrong_token_url_and_repeats_no_secret() {
    let api = Site::new(|_| "{}");
    for (code, field) in [(401, "authentication"), (404, "token_url"), (200, "token_url")] {
        let tokens = Site::new(move |_| {
            (status(code), r#"{"error": "invalid_client", "error_description": "s&cret is wrong"}"#)
        });
        let verdict = bench()
            .validate_explicitly(&around(millrace_trials::stage("http_client", oauth(&api, &tokens, json!({})))));
        let issue = verdict.blockers().next().unwrap();
        assert_eq!((issue.field.as_deref(), issue.message.contains("s&cret")), (Some(field), false));
    }
}

#[test]
fn requests_go_through_the_proxy_with_its_login() {
    let (proxy, site) = (Site::new(|_| r#"{"id": 1}"#), Site::new(|_| "{}"));
    let settings =
        json!({"url": site.url(), "path": "/a", "proxy_url": proxy.url(), "proxy_user": "u", "proxy_password": "p"});
    assert_eq!(ids(&run("http_client", settings, []).0), [1]);
    assert_eq!(
        (proxy.targets(), proxy.seen()[0].header("proxy-authorization")),
        (vec![site.url() + "/a"], "Basic dTpw")
    );
}

#[test]
fn a_connection_is_tested_and_lists_what_its_description_offers() {
    let site = Site::new(|seen| match (seen.header("authorization"), seen.target.as_str()) {
        ("Bearer right", "/v1/openapi.json") => {
            let paths =
                json!({"/orders": {"get": {}}, "/orders/{id}": {"get": {}}, "/login": {"post": {}}, "/a": {"get": {}}});
            json!({"paths": paths}).to_string().into_response()
        }
        ("Bearer right", target) => ([("server", "shop")], json!({"at": target}).to_string()).into_response(),
        _ => status(401).into_response(),
    });
    let (entry, context) = (millrace_stages_http::stages().remove(0).connection.unwrap(), Context::default());
    let settings = |path: &str, token: &str| {
        json!({"url": site.url() + path, "authentication": "bearer", "token": token}).as_object().unwrap().clone()
    };
    assert_eq!((entry.test)(&settings("/v1", "right"), &context).unwrap(), "shop, which answered 200 OK");
    assert_eq!((entry.test)(&settings("/v1", "wrong"), &context).unwrap_err().field, "token");
    assert_eq!((entry.contents)(&settings("/plain", "right"), 9, &context).unwrap(), [["/"]]);
    let contents = (entry.contents)(&settings("/v1/", "right"), 9, &context).unwrap();
    assert_eq!(contents, [["/a"], ["/orders"]]);

    let mut reader: Stage = (entry.reader)(&contents[1]);
    reader.settings.extend(settings("/v1/", "right"));
    assert_eq!(bench().preview(&around(reader)).stages["resource"].outputs[0][0].value, json!({"at": "/v1/orders"}));
}
