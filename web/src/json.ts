// The runtime reads and writes JSON whose keys are in snake case, and this package's are in camel case.

function withKeys(rename: (key: string) => string): (key: string, value: unknown) => unknown {
  return (_key, value) => {
    if (ArrayBuffer.isView(value)) {
      return Array.from(value as Float64Array);
    }
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      return value;
    }
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [rename(key), field]));
  };
}

const toSnakeCase = withKeys((key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
const toCamelCase = withKeys((key) => key.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase()));

export function toJson(value: object): string {
  return JSON.stringify(value, toSnakeCase);
}

export function fromJson(text: string): unknown {
  return JSON.parse(text, toCamelCase);
}
