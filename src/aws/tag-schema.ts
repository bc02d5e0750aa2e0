import { z } from "zod";

const CHARACTERS = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;
const ALLOWED = "letters, digits, spaces and _ . : / = + - @";

const key = z
  .string()
  .min(1, "a tag's key cannot be empty.")
  .max(128, "a tag's key has at most 128 characters.")
  .regex(CHARACTERS, `a tag's key may hold only ${ALLOWED}`)
  .refine((text) => !/^aws:/i.test(text), "keys that start with `aws:` belong to AWS.");

// @pulumi/aws turns numbers and booleans into text, and JavaScript programs rely on that.
const value = z.preprocess(
  (given) => (typeof given === "number" || typeof given === "boolean" ? String(given) : given),
  z.string().max(256, "a tag's value has at most 256 characters.").regex(CHARACTERS, `a tag may hold only ${ALLOWED}`),
);

const tags = z
  .record(key, value)
  .refine((given) => Object.keys(given).length <= 50, "a resource has at most 50 tags.")
  .optional();

/** Spread this into the schema of a resource that has tags. */
export const tagFields = { tags, tagsAll: tags };
