//! Who may call: the bearer of a token, by a known host name, and not from a foreign page.

use std::net::IpAddr;
use std::sync::Arc;

use api::{Code, Error};
use axum::extract::{FromRequestParts, Path};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use crate::{Shared, reply};

/// An admitted request's token, by name.
pub struct Bearer(String);

/// The same, with the server that the request is for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Who {
    pub token: String,
    pub server: String,
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

pub fn random_id() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    blake3::Hash::from_bytes(bytes).to_string()
}

pub fn new_token() -> String {
    format!("mcpt_{}", random_id())
}

/// Tokens are random, so a fast hash is enough.
pub fn hash_token(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_string()
}

impl FromRequestParts<Arc<Shared>> for Who {
    type Rejection = Response;

    async fn from_request_parts(
        request: &mut Parts,
        shared: &Arc<Shared>,
    ) -> Result<Self, Response> {
        let Bearer(token) = Bearer::from_request_parts(request, shared).await?;
        let Path(server) =
            Path::from_request_parts(request, shared).await.map_err(IntoResponse::into_response)?;
        Ok(Self { token, server })
    }
}

impl FromRequestParts<Arc<Shared>> for Bearer {
    type Rejection = Response;

    async fn from_request_parts(
        request: &mut Parts,
        shared: &Arc<Shared>,
    ) -> Result<Self, Response> {
        let header =
            |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_known = |address: &str| {
            let uri = address.parse::<Uri>().unwrap_or_default();
            let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
            is_loopback(host) || shared.hosts.iter().any(|known| known.eq_ignore_ascii_case(host))
        };
        let host = header(HOST).or(request.uri.host());
        if !host.is_some_and(is_known) || !header(ORIGIN).is_none_or(is_known) {
            let error = Error::new(
                Code::Unauthorized,
                "The request's Host or Origin is not this machine.",
                "Add the name to http.hosts.",
            );
            return Err(reply::refusal(StatusCode::FORBIDDEN, &error));
        }

        let bearer = header(AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let hash = bearer.map(|(_, token)| hash_token(token.trim()));
        let token = shared
            .tokens
            .lock()
            .iter()
            .find(|(_, known)| Some(*known) == hash.as_ref())
            .map(|(name, _)| name.clone());
        let Some(token) = token else {
            let error = Error::new(
                Code::Unauthorized,
                "The bearer token is missing, wrong or revoked.",
                "Make one with `mcp-tray token create NAME`.",
            );
            return Err((
                [(WWW_AUTHENTICATE, "Bearer")],
                reply::refusal(StatusCode::UNAUTHORIZED, &error),
            )
                .into_response());
        };
        Ok(Self(token))
    }
}
