//! How the board reads JSON. It gives the same values as `serde_json`, in far less WASM.
//!
//! Two things make derived code small here. A struct is handed its fields in their declared order, which leaves out the
//! code that matches keys. And the error says nothing, which leaves out every message. The price is that a type read
//! this way has no field with an `alias`, and no map whose keys are bare numbers.

use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde_json::{Map, Value};

pub fn read<T: DeserializeOwned>(json: &str) -> Option<T> {
    T::deserialize(Node(&json.parse().ok()?)).ok()
}

#[derive(Debug, thiserror::Error)]
#[error("the JSON does not fit its type")]
struct Misfit;

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Read<T> = Result<T, Misfit>;

#[derive(Clone, Copy)]
struct Node<'a>(&'a Value);

/// Calls only the one method of a visitor that fits the wanted type, so that the others are not compiled.
macro_rules! scalars {
    ($($visit:ident($get:ident) for $($method:ident)+;)+) => {$($(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
            visitor.$visit(self.0.$get().ok_or(Misfit)?)
        }
    )+)+};
}

impl<'a> Deserializer<'a> for Node<'a> {
    type Error = Misfit;

    scalars! {
        visit_bool(as_bool) for deserialize_bool;
        visit_u64(as_u64) for deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64;
        visit_i64(as_i64) for deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64;
        visit_borrowed_str(as_str) for deserialize_str deserialize_string deserialize_identifier;
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>> f32 f64 char bytes byte_buf unit unit_struct tuple_struct
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(_) => self.deserialize_bool(visitor),
            Value::Number(number) if number.is_u64() => self.deserialize_u64(visitor),
            Value::Number(number) if number.is_i64() => self.deserialize_i64(visitor),
            Value::Number(number) => visitor.visit_f64(number.as_f64().ok_or(Misfit)?),
            Value::String(_) => self.deserialize_str(visitor),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Object(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Items(self.0.as_array().ok_or(Misfit)?.iter()))
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_map(Entries { rest: self.0.as_object().ok_or(Misfit)?.iter(), value: &Value::Null })
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, names: &'static [&str], visitor: V) -> Read<V::Value> {
        let mut fields = Fields { object: self.0.as_object().ok_or(Misfit)?, names };
        let value = visitor.visit_seq(&mut fields)?;
        // An alias is one name too many, and would have shifted the fields after it.
        if fields.names.is_empty() { Ok(value) } else { Err(Misfit) }
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        visitor.visit_enum(self)
    }
}

/// A variant is its name alone, or an object from its name to its data.
impl<'a> de::EnumAccess<'a> for Node<'a> {
    type Error = Misfit;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<(S::Value, Self)> {
        let (name, data) = self.variant().ok_or(Misfit)?;
        Ok((seed.deserialize(BorrowedStrDeserializer::new(name))?, Node(data)))
    }
}

impl<'a> de::VariantAccess<'a> for Node<'a> {
    type Error = Misfit;

    fn unit_variant(self) -> Read<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, names: &'static [&'static str], visitor: V) -> Read<V::Value> {
        self.deserialize_struct("", names, visitor)
    }
}

impl<'a> Node<'a> {
    fn variant(self) -> Option<(&'a String, &'a Value)> {
        match self.0 {
            Value::String(name) => Some((name, &Value::Null)),
            other => other.as_object()?.iter().next(),
        }
    }
}

struct Items<'a>(std::slice::Iter<'a, Value>);

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.0.next().map(|item| seed.deserialize(Node(item))).transpose()
    }
}

struct Entries<'a> {
    rest: serde_json::map::Iter<'a>,
    value: &'a Value,
}

impl<'a> de::MapAccess<'a> for Entries<'a> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.value = value;
        seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<S::Value> {
        seed.deserialize(Node(self.value))
    }
}

/// An object's values, in the order of a struct's fields.
struct Fields<'a> {
    object: &'a Map<String, Value>,
    names: &'static [&'static str],
}

impl<'a> Fields<'a> {
    fn next(&mut self) -> Option<&'a Value> {
        self.object.get(*self.names.split_off_first()?)
    }
}

impl<'a> de::SeqAccess<'a> for Fields<'a> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let value = self.next();
        // An absent field is null if its type allows that, and otherwise is left to its default.
        match seed.deserialize(Node(value.unwrap_or(&Value::Null))) {
            Err(Misfit) if value.is_none() => Ok(None),
            read => read.map(Some),
        }
    }
}
