//! The OpenAPI document, generated from the route table.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use shared::Refusal;

use super::{Describe, Route};
use crate::access::Allow;

pub fn describe<R>(routes: Vec<Route<R>>) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = json!({});
    for route in routes {
        paths[route.path.replace("{*", "{")][route.method.as_str().to_lowercase()] = operation(&route, &mut generator);
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Tandem", "version": local::VERSION },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": generator.take_definitions(true),
        },
    })
}

fn operation<R>(route: &Route<R>, generator: &mut SchemaGenerator) -> Value {
    let mut operation = json!({
        "summary": route.summary,
        "description": format!("Open to {}.", route.allow.who()),
        "parameters": parameters(route, generator),
        "responses": {
            "200": { "description": "Done." },
            "default": {
                "description": "A refusal, whose message says what to do next.",
                "content": content(SchemaGenerator::subschema_for::<Refusal>, generator),
            },
        },
    });
    if let Some(body) = route.body {
        operation["requestBody"] = json!({ "required": true, "content": content(body, generator) });
    }
    if let Some(reply) = route.reply {
        operation["responses"]["200"]["content"] = content(reply, generator);
    }
    if route.allow == Allow::Anyone {
        operation["security"] = json!([]);
    }
    operation
}

fn content(describe: Describe, generator: &mut SchemaGenerator) -> Value {
    json!({ "application/json": { "schema": describe(generator) } })
}

fn parameters<R>(route: &Route<R>, generator: &mut SchemaGenerator) -> Vec<Value> {
    let named = route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let in_path = named.map(
        |name| json!({ "name": name.trim_start_matches('*'), "in": "path", "required": true, "schema": { "type": "string" } }),
    );
    let query = route.query.map(|describe| describe(generator).to_value()).unwrap_or_default();
    let is_required = |name: &str| query["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let in_query = query["properties"].as_object().into_iter().flatten();
    let in_query = in_query
        .map(|(name, schema)| json!({ "name": name, "in": "query", "required": is_required(name), "schema": schema }));
    in_path.chain(in_query).collect()
}
