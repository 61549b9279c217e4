//! `millrace login`, `whoami` and `logout`.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use reqwest::Method;
use serde_json::{Value, json};

use crate::{Answer, Desk, free_port, rest};

const STORE: &str = "config/millrace/logins.json";
const PASSWORD: &str = " a long pässword ";

/// Runs a command as someone who has set no variable.
fn bare(desk: &Desk, arguments: &[&str], input: &str) -> Answer {
    let mut command = desk.command(arguments);
    command.env_remove("MILLRACE_URL").env_remove("MILLRACE_TOKEN");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Answer { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn invite_ada(desk: &Desk) {
    let member = json!({"name": "Ada", "email": "ada@example.com", "roles": ["job_operator"], "groups": []});
    let invitation = desk.ask_hub(Method::POST, "/users", &member);
    let code = invitation["link"].as_str().unwrap_or_else(|| panic!("{invitation}")).rsplit('#').next().unwrap();
    assert_eq!(desk.call_hub(Method::POST, "/password", &json!({"code": code, "password": PASSWORD})).0, 200);
}

fn stored_token(desk: &Desk) -> String {
    let stored: Value = serde_json::from_slice(&fs::read(desk.path(STORE)).unwrap()).unwrap();
    stored["hubs"][desk.url()]["token"].as_str().unwrap().to_owned()
}

fn works(desk: &Desk, token: &str) -> bool {
    rest::send(Method::GET, &format!("{}/api/v1/session", desk.url()), token.trim(), &Value::Null).0 == 200
}

#[test]
fn a_login_by_password_is_private_serves_its_hub_alone_and_ends_with_logout() {
    let desk = Desk::new();
    let (_hub, url) = (desk.hub(), desk.url());
    invite_ada(&desk);
    let login = ["login", "--url", &url, "--email", "ada@example.com"];
    let refused = bare(&desk, &login, "another password\n");
    assert!(refused.code == 1 && refused.err.contains("password") && !desk.path(STORE).exists(), "{}", refused.err);

    let welcome = bare(&desk, &login, &format!("{PASSWORD}\r\n"));
    assert!(welcome.out.starts_with("Ada <ada@example.com>\n"), "{}", welcome.err);
    assert_eq!(fs::metadata(desk.path(STORE)).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!fs::read_to_string(desk.path(STORE)).unwrap().contains(PASSWORD.trim()));
    let user: Value = serde_json::from_str(&bare(&desk, &["whoami", "--json"], "").out).unwrap();
    assert_eq!((&user["name"], &user["url"]), (&json!("Ada"), &json!(url)));
    assert_eq!(bare(&desk, &["job", "list"], "").code, 0);
    assert_eq!(desk.json(&["whoami"])["name"], "Administrator", "the variables win");
    for elsewhere in [format!("http://127.0.0.1:{}", free_port()), format!("{url}/other")] {
        let answer = bare(&desk, &["whoami", "--url", &elsewhere], "");
        assert!(answer.code == 2 && answer.err.contains("run `millrace login`"), "{}", answer.err);
    }

    let first = stored_token(&desk);
    assert_eq!(bare(&desk, &["login", "--email", "ada@example.com"], PASSWORD).code, 0);
    let second = stored_token(&desk);
    assert!(!works(&desk, &first) && works(&desk, &second));
    assert_eq!(bare(&desk, &["logout"], "").code, 0);
    assert!(!works(&desk, &second) && !fs::read_to_string(desk.path(STORE)).unwrap().contains(&second));
    assert_eq!(bare(&desk, &["logout", "--url", &url], "").code, 1);
}

#[test]
fn a_login_by_token_gets_its_own_and_is_kept_until_that_is_revoked_or_forgotten() {
    let desk = Desk::new();
    let (hub, url) = (desk.hub(), desk.url());
    let given = fs::read_to_string(desk.path("hub/admin.token")).unwrap();
    let login = |token: &str| bare(&desk, &["login", "--url", &url, "--with-token"], token).code;
    assert_eq!([login(""), login("wrong"), login(&given)], [2, 1, 0]);

    let tokens = desk.json(&["token", "list"]);
    assert!(tokens[0]["name"].as_str().unwrap().starts_with("millrace login on ") && tokens[0]["expires_at"].is_i64());
    desk.json(&["token", "revoke", tokens[0]["id"].as_str().unwrap()]);
    assert!(bare(&desk, &["whoami"], "").err.contains("run `millrace login`"));
    assert_eq!(bare(&desk, &["logout"], "").code, 0);
    assert!(works(&desk, &given));

    assert_eq!(login(&given), 0);
    let token = stored_token(&desk);
    drop(hub);
    let refused = bare(&desk, &["logout"], "");
    assert!(refused.code == 1 && refused.err.contains("--forget") && stored_token(&desk) == token, "{}", refused.err);
    assert_eq!(bare(&desk, &["logout", "--forget"], "").code, 0);
    assert!(!fs::read_to_string(desk.path(STORE)).unwrap().contains(&token));
}
