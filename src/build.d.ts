/** Set by the build, from package.json. */
declare const CPLAT_VERSION: string;

declare module '*.md' {
  const text: string;
  export default text;
}

declare module '*.wasm' {
  /** Where the build put the file. */
  const path: string;
  export default path;
}
