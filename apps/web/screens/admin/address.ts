export const repositoryAddress = (name: string): string => `/admin/repositories/${name}`;
