"""What all routes share: guards, problem documents and the API description."""
